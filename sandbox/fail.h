/* Error and cleanup helpers of both ends of a box, which use libc alone. */
#pragma once

#include <errno.h>
#include <unistd.h>

#include "sandbox/box.h"

/* Writes the message, then the text of code unless that is 0. */
void fail_format(struct box_error *err, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline int fail_code(void)
{
    int code = errno;
    return code > 0 ? -code : -EIO;
}

/* Both give a negative errno. */
#define fail(err, code, ...) (fail_format(err, 0, __VA_ARGS__), -(code))
#define fail_errno(err, ...) (fail_format(err, errno, __VA_ARGS__), fail_code())

static inline void close_if_open(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
#define scoped_fd __attribute__((cleanup(close_if_open))) int

static inline int hand_over(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
