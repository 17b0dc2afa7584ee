/* What every checker takes and gives. */
#pragma once

#include <stddef.h>

/* Borrowed bytes. They need no terminator, and data may be NULL if size is 0. */
struct span {
    const char *data;
    size_t size;
};

enum check_verdict {
    CHECK_ACCEPTED,
    CHECK_WRONG,
    CHECK_JUDGE_ERROR, /* the test is at fault, not the output */
};

/* Why something was not accepted: one line, in which quoted bytes are escaped to printable ASCII.
 * It is left alone on success. */
struct check_reason {
    char message[512];
};

/* Sets the message and returns CHECK_WRONG. */
enum check_verdict check_wrong(struct check_reason *why, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct check_quoted {
    char text[176];
};

/* The start of some bytes between double quotes, fit for a message. */
struct check_quoted check_quote(struct span bytes);
