/* Holds intake and grading back while the host is at fault, as with a full disk, and tries again
 * each second. */
#pragma once

#include "service/state.h"

struct pause *pause_new(struct service *service);
void pause_close(struct pause *pause);

/* needed_bytes is the size of a file that did not fit, or 0. */
void pause_begin(struct pause *pause, const struct error *why, int64_t needed_bytes);
/* A verdict has gone all the way to the logs. */
void pause_note_success(struct pause *pause);

/* Whether new work must wait. */
bool pause_holds(const struct pause *pause);
/* NULL unless paused. It stays set during a trial that may yet fail. */
const char *pause_reason(const struct pause *pause);
