/* The queue, the workers and the totals, as /api/status and /metrics both report them. */
#pragma once

#include "web/judge.h"

struct activity {
    bool up, paused;
    bool has_broker, broker_connected;
    int64_t waiting, rejudges, running;
    json_t *workers;    /* [{"name", "busy", and for a busy local one "id"}], one for each slot */
    json_t *statistics; /* see store_statistics; NULL until a daemon has made the state */
};

/* *activity must start as zeroes, and be released whatever the outcome. */
int activity_read(const struct judge *judge, struct activity *activity, struct error *err);
void activity_done(struct activity *activity);
#define cleanup_activity __attribute__((cleanup(activity_done)))

int64_t activity_verdicts(const struct activity *activity, const char *verdict);
