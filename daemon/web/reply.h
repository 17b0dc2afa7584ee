/* A finished HTTP answer. Replies are reference-counted, and never change once they are shared. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* The "format" of the API's answers that are not records. */
enum {
    REPLY_FORMAT = 1
};

enum {
    HTTP_OK = 200,
    HTTP_ACCEPTED = 202,
    HTTP_NOT_MODIFIED = 304,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_URI_TOO_LONG = 414,
    HTTP_INTERNAL_SERVER_ERROR = 500,
    HTTP_SERVICE_UNAVAILABLE = 503,
};

struct reply {
    unsigned status;
    const char *content_type; /* static */
    GBytes *body;
    char *etag;
    char *link;    /* the Link header, or NULL */
    bool download; /* a browser that is sent to it must save it, and not show it */
};

/* These take over body and value. */
struct reply *reply_new(unsigned status, const char *content_type, GBytes *body);
struct reply *reply_json(unsigned status, json_t *value);
/* {"format": 1, "error": MESSAGE} */
struct reply *reply_error(unsigned status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The content type that goes with a file's extension. */
const char *reply_type_of(const char *file_name);

struct reply *reply_ref(struct reply *reply);
void reply_unref(struct reply *reply);
