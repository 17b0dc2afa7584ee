/* Rows of text, printed aligned or as CSV. Cells are escaped, so they may hold users' text. */
#pragma once

#include "output.h"

struct table;

/* headings ends with NULL. One that starts with '>' names a right-aligned column. */
struct table *table_new(const char *const *headings);
/* Adds the next cell; a row ends when it is full. */
void table_add(struct table *table, enum colour colour, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These print the rows added since the last call, after the headings the first time. Columns only
 * ever widen. */
void table_print(struct table *table);
/* No cell can be taken for a formula by a spreadsheet. */
void table_print_csv(struct table *table);

void table_free(struct table *table);
void table_cleanup(struct table **table);
#define cleanup_table __attribute__((cleanup(table_cleanup)))
