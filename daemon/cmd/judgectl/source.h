/* Where records come from: the state itself for staff, or else the daemon, which gives a submitter
 * only their own. */
#pragma once

#include "model/config.h"
#include "store/query.h"

struct source {
    const struct config *config;
    struct store *store; /* for staff, once a daemon has made the state */
    int socket;          /* or -1 */
};

#define SOURCE_INIT  \
    {                \
        .socket = -1 \
    }

int source_open(struct source *source, const struct config *config, struct error *err);
/* EACCES for a submitter. */
int source_open_for_staff(struct source *source, const struct config *config, struct error *err);
/* Adds the socket, for staff too. */
int source_connect(struct source *source, struct error *err);
void source_done(struct source *source);
#define cleanup_source __attribute__((cleanup(source_done)))

/* Visits the last filter->limit matches, oldest first. With follow it goes on until it fails, and
 * calls caught_up before each wait. */
int source_log(struct source *source, const struct store_filter *filter, bool follow,
               store_visit *visit, void (*caught_up)(void *context), void *context,
               struct error *err);

/* For a filter that found nothing: points out a user or problem that looks mistyped. */
void source_suggest(struct source *source, const struct store_filter *filter);

/* As store_submission gives it. */
int source_submission(struct source *source, int64_t id, json_t **ret_submission,
                      struct error *err);
int source_open_file(struct source *source, const json_t *submission, int *ret_fd,
                     struct error *err);

/* The pause between two looks at the state. */
void source_rest(void);
