#include "sandbox/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fail_format(struct box_error *err, int code, const char *format, ...)
{
    int saved = errno;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    size_t length = strlen(err->message);
    if (code != 0)
        snprintf(err->message + length, sizeof err->message - length, ": %s", strerror(code));
    errno = saved;
}
