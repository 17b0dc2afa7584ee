/* A GET or HEAD request and its parameters. All of its text is valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/error.h"

struct request {
    const char *target; /* as it was sent, with the query */
    const char *path;   /* decoded */
    GHashTable *query;  /* names to values, decoded */
    bool staff;
    bool repeated; /* the client has an earlier answer, and asks whether it still holds */
};

/* Refuses a parameter that is not in the NULL-terminated list: a mistyped filter matches all. */
int request_check_names(const struct request *request, const char *const *known, struct error *err);

/* NULL if the parameter is missing or empty. */
const char *request_text(const struct request *request, const char *name);

/* Leaves *value as it is if the parameter is missing or empty. */
int request_integer(const struct request *request, const char *name, int64_t min, int64_t max,
                    int64_t *value, struct error *err);

/* The query string with one parameter changed. g_free it. */
char *request_query_with(const struct request *request, const char *name, int64_t value);
