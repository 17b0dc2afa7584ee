/* Test files as editors save them. A clean one has no BOM and no CRLF, and is empty or ends with a
 * newline. The checkers in this folder take either kind; other programs need it cleaned. */
#pragma once

#include <stdbool.h>

#include "checker/check.h"

/* One memchr over the text. */
bool clean_is_needed(struct span text);

/* Writes the clean form to buffer, which holds text.size + 1 bytes and may be text.data itself.
 * Returns its size. */
size_t clean_text(struct span text, char *buffer);

struct span clean_skip_bom(struct span text);
