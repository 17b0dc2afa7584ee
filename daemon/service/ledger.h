/* Makes what was stored durable, off the loop and beside grading, and only then lets it be seen: a
 * drop removed, a client answered, a verdict logged. One sync serves all that came before it. */
#pragma once

#include "service/state.h"

/* The first ledger_flush catches the logs up with the store. */
int ledger_new(struct service *service, struct ledger **ret_ledger, struct error *err);
/* Call ledger_flush first. No sync may be running. */
void ledger_close(struct ledger *ledger);

/* Called once. durable is false only if the daemon stops while the disk is failing. */
typedef void ledger_callback(void *context, bool durable);
void ledger_await(struct ledger *ledger, ledger_callback *callback, void *context);
/* A record was stored. */
void ledger_note_record(struct ledger *ledger);

/* Starts a sync if one is called for. */
void ledger_step(struct ledger *ledger);
/* Syncs and writes the logs on the loop. A failure pauses the daemon. */
void ledger_flush(struct ledger *ledger);

bool ledger_is_syncing(const struct ledger *ledger);
bool ledger_is_idle(const struct ledger *ledger);

int ledger_reopen_logs(struct ledger *ledger, const char *log_dir, struct error *err);
