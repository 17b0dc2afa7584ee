/* Reads tokens and numbers off the front of a span. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "checker/check.h"

static inline bool scan_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Each returns what it took. scan_token skips whitespace first, and gives nothing at the end. */
struct span scan_bytes(struct span *text, size_t size);
struct span scan_space(struct span *text);
struct span scan_token(struct span *text);
/* A line without its LF or CRLF. */
struct span scan_line(struct span *text);

/* Takes a 64-bit integer written plainly: no plus sign, no leading zero, no "-0". On failure the
 * text stays at the token. */
bool scan_integer(struct span *text, int64_t *ret_value);
/* After scan_integer has failed: says what came instead of `what`. */
enum check_verdict scan_explain_integer(struct span text, const char *what,
                                        struct check_reason *why);

/* An integer of an input, from low to high. */
bool scan_bounded(struct span *text, const char *what, int64_t low, int64_t high,
                  int64_t *ret_value, struct check_reason *why);
/* Whether only whitespace follows `what`. */
bool scan_end(struct span text, const char *what, struct check_reason *why);
/* Whether the first lines hold these numbers of tokens. counts ends with 0. */
bool scan_layout(struct span text, const size_t *counts, struct check_reason *why);

/* Whether a whole token is a decimal number that a double can hold, whatever the locale. There is
 * no "nan", "inf" or hexadecimal. */
bool scan_real(struct span token, double *ret_value);
