#include "web/pages.h"

#include <string.h>

#define PAGE(symbol, name)       \
    extern const char(symbol)[]; \
    extern const size_t symbol##_size;
#include "page_list.h"
#undef PAGE

static const struct {
    const char *name;
    const char *data;
    const size_t *size;
} PAGES[] = {
#define PAGE(symbol, name) {name, symbol, &symbol##_size},
#include "page_list.h" // NOLINT(readability-duplicate-include)
#undef PAGE
};

struct reply *pages_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PAGES); i++)
        if (strcmp(PAGES[i].name, name) == 0)
            return reply_new(HTTP_OK, reply_type_of(name),
                             g_bytes_new_static(PAGES[i].data, *PAGES[i].size));
    return NULL;
}
