#include "checker/clean.h"

#include <string.h>

struct span clean_skip_bom(struct span text)
{
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
        return (struct span){text.data + 3, text.size - 3};
    return text;
}

/* A CR at the very end counts: adding the final newline would make it a CRLF. */
static bool is_line_end_cr(const char *at, const char *end)
{
    return *at == '\r' && (at + 1 == end || at[1] == '\n');
}

bool clean_is_needed(struct span text)
{
    if (text.size == 0)
        return false;
    const char *end = text.data + text.size;
    if (end[-1] != '\n' || clean_skip_bom(text).size != text.size)
        return true;
    for (const char *at = text.data; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        if (is_line_end_cr(at, end))
            return true;
    return false;
}

size_t clean_text(struct span text, char *buffer)
{
    text = clean_skip_bom(text);
    bool is_open = text.size > 0 && text.data[text.size - 1] != '\n';
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!is_line_end_cr(text.data + i, text.data + text.size))
            buffer[size++] = text.data[i];
    if (is_open)
        buffer[size++] = '\n';
    return size;
}
