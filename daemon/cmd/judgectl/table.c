#include "table.h"

#include <glib.h>
#include <stdio.h>

#include "base/text.h"

struct column {
    bool right_aligned;
    int width;
};

struct cell {
    char *text;
    enum colour colour;
};

struct table {
    guint column_count;
    struct column *columns;
    GArray *cells; /* not yet printed, the headings first */
};

static void cell_done(void *cell)
{
    g_free(((struct cell *)cell)->text);
}

/* Columns on a terminal. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

struct table *table_new(const char *const *headings)
{
    struct table *table = g_new(struct table, 1);
    table->column_count = g_strv_length((char **)headings);
    table->columns = g_new0(struct column, table->column_count);
    table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    g_array_set_clear_func(table->cells, cell_done);
    for (guint i = 0; i < table->column_count; i++) {
        bool right_aligned = headings[i][0] == '>';
        table->columns[i].right_aligned = right_aligned;
        table_add(table, COLOUR_BOLD, "%s", headings[i] + right_aligned);
    }
    return table;
}

void table_add(struct table *table, enum colour colour, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    struct cell cell = {text_line(text), colour};
    struct column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, width_of(cell.text));
    g_array_append_val(table->cells, cell);
}

void table_print(struct table *table)
{
    /* Blanks wait for the text that follows them, so that no line ends in any. */
    int blanks = 0;
    for (guint i = 0; i < table->cells->len; i++) {
        const struct cell *cell = &g_array_index(table->cells, struct cell, i);
        const struct column *column = &table->columns[i % table->column_count];
        int padding = column->width - width_of(cell->text);
        blanks += column->right_aligned ? padding : 0;
        if (*cell->text) {
            output_text(COLOUR_NONE, "%*s", blanks, "");
            output_text(cell->colour, "%s", cell->text);
            blanks = 0;
        }
        blanks += (column->right_aligned ? 0 : padding) + 2;
        if ((i + 1) % table->column_count == 0) {
            putchar('\n');
            blanks = 0;
        }
    }
    g_array_set_size(table->cells, 0);
}

static bool looks_like_formula(const char *text)
{
    char *end = NULL;
    g_ascii_strtod(text, &end);
    if (text[0] == '-' && g_ascii_isdigit(text[1]) && *end == '\0')
        return false;
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

static void print_csv_field(const char *text)
{
    bool formula = looks_like_formula(text);
    /* Some locales' spreadsheets split at semicolons. */
    if (!formula && !strpbrk(text, "\",;")) {
        fputs(text, stdout);
        return;
    }
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "\"", "\"\"", 0);
    printf("\"%s%s\"", formula ? "'" : "", quoted->str);
}

void table_print_csv(struct table *table)
{
    for (guint i = 0; i < table->cells->len; i++) {
        print_csv_field(g_array_index(table->cells, struct cell, i).text);
        putchar((i + 1) % table->column_count == 0 ? '\n' : ',');
    }
    g_array_set_size(table->cells, 0);
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void table_cleanup(struct table **table)
{
    table_free(*table);
}
