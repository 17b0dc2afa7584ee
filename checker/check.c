#include "checker/check.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    QUOTED_BYTES = 40
};
_Static_assert(sizeof(struct check_quoted) >= 4 * QUOTED_BYTES + sizeof "\"...\"", "too small");

enum check_verdict check_wrong(struct check_reason *why, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(why->message, sizeof why->message, format, args);
    va_end(args);
    return CHECK_WRONG;
}

static int escape(char *out, unsigned char byte)
{
    switch (byte) {
    case '\n':
        return sprintf(out, "\\n");
    case '\r':
        return sprintf(out, "\\r");
    case '\t':
        return sprintf(out, "\\t");
    case '"':
    case '\\':
        return sprintf(out, "\\%c", byte);
    default:
        return byte >= ' ' && byte <= '~' ? sprintf(out, "%c", byte)
                                          : sprintf(out, "\\x%02x", byte);
    }
}

struct check_quoted check_quote(struct span bytes)
{
    struct check_quoted quoted = {"\""};
    char *end = quoted.text + 1;
    for (size_t i = 0; i < bytes.size && i < QUOTED_BYTES; i++)
        end += escape(end, (unsigned char)bytes.data[i]);
    sprintf(end, "%s\"", bytes.size > QUOTED_BYTES ? "..." : "");
    return quoted;
}
