#include "verify_report.h"

#include "base/text.h"
#include "base/units.h"
#include "table.h"

enum {
    REPORT_FORMAT = 1,
    REASON_BYTES = 100, /* in a table's cell */
};

static const struct solution_report *solution_at(const struct verification *report, guint index)
{
    return &g_array_index(report->solutions, struct solution_report, index);
}

static void add_row(struct table *table, const struct solution_report *solution)
{
    bool skipped = solution->status == SOLUTION_SKIPPED;
    bool matches = solution->status == SOLUTION_AS_EXPECTED;
    enum colour colour = skipped ? COLOUR_FAINT : matches ? COLOUR_GOOD : COLOUR_BAD;
    table_add(table, colour, "%s", skipped ? "skipped" : matches ? "ok" : "MISMATCH");
    table_add(table, COLOUR_NONE, "%s", solution->name);
    table_add(table, COLOUR_NONE, "%s", solution->expected);
    if (solution->scored)
        table_add(table, colour, "%s %g", verdict_code(solution->verdict), solution->score);
    else
        table_add(table, colour, "%s", skipped ? "" : verdict_code(solution->verdict));

    if (solution->time_limit_us > 0) {
        table_add(table, COLOUR_NONE, "%s", units_duration(solution->cpu_us).text);
        table_add(table, COLOUR_NONE, "%.1f%%",
                  100.0 * (double)solution->cpu_us / (double)solution->time_limit_us);
    } else {
        table_add(table, COLOUR_NONE, "%s", "");
        table_add(table, COLOUR_NONE, "%s", "");
    }

    const char *reason = skipped ? solution->reason : solution->message ? solution->message : "";
    g_autofree char *excerpt = text_excerpt(reason, strcspn(reason, "\n"), REASON_BYTES);
    if (solution->failed_test)
        table_add(table, COLOUR_NONE, "test %s: %s", solution->failed_test, excerpt);
    else
        table_add(table, COLOUR_NONE, "%s", excerpt);
}

static void print_solutions(const struct verification *report)
{
    if (report->solutions->len == 0)
        return;
    struct table *table = table_new((const char *const[]){
        "STATUS", "SOLUTION", "EXPECTED", "GOT", ">SLOWEST", ">OF LIMIT", "CAUGHT BY", NULL});
    for (guint i = 0; i < report->solutions->len; i++)
        add_row(table, solution_at(report, i));
    table_print(table);
    table_free(table);
}

static void print_findings(const struct verification *report)
{
    for (guint i = 0; i < report->warnings->len; i++)
        output_line(COLOUR_WARNING, "warning: %s", (char *)report->warnings->pdata[i]);
    for (guint i = 0; i < report->errors->len; i++) {
        g_auto(GStrv) lines = g_strsplit(report->errors->pdata[i], "\n", -1);
        for (char **line = lines; *line; line++)
            output_line(COLOUR_BAD, "%s%s", line == lines ? "error: " : "    ", *line);
    }
    for (guint i = 0; i < report->solutions->len; i++) {
        const struct solution_report *solution = solution_at(report, i);
        if (solution->status != SOLUTION_MISMATCH)
            continue;
        bool ran = solution->time_limit_us > 0;
        output_line(COLOUR_BAD, "error: %s: %s%s%s", solution->name, solution->reason,
                    ran ? "" : ": ", ran ? "" : solution->message);
    }
}

void verify_report_print(const char *problem, const struct verification *report)
{
    output_text(COLOUR_BOLD, "%s", problem);
    if (report->tests > 0)
        output_text(COLOUR_NONE, ": %d %s, %d validated", report->tests,
                    report->tests == 1 ? "test" : "tests", report->validated);
    if (report->time_limit_us > 0)
        output_text(COLOUR_NONE, ", time limit %s%s", units_duration(report->time_limit_us).text,
                    report->time_limit_derived ? " (from its solutions)" : "");
    output_line(COLOUR_NONE, "%s", "");
    print_solutions(report);
    print_findings(report);

    bool passed = verification_passed(report);
    const char *success = report->warnings->len > 0 ? "passed with warnings" : "passed";
    output_line(passed ? COLOUR_GOOD : COLOUR_BAD,
                "%s %s; solutions: %d as expected, %d not, %d skipped", problem,
                passed ? success : "FAILED", verification_count(report, SOLUTION_AS_EXPECTED),
                verification_count(report, SOLUTION_MISMATCH),
                verification_count(report, SOLUTION_SKIPPED));
}

/* NULL for NULL, which json_pack's "o*" leaves out. */
static json_t *text_or_nothing(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : NULL;
}

static json_t *ms_or_nothing(bool known, int64_t us)
{
    return known ? json_real((double)us / MILLISECOND_US) : NULL;
}

static json_t *encode_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, text_or_nothing(texts->pdata[i]));
    return array;
}

static json_t *encode_solution(const struct solution_report *solution)
{
    static const char *const statuses[] = {
        [SOLUTION_AS_EXPECTED] = "ok",
        [SOLUTION_MISMATCH] = "mismatch",
        [SOLUTION_SKIPPED] = "skipped",
    };
    bool ran = solution->time_limit_us > 0;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"name", text_or_nothing(solution->name)},
        {"language", text_or_nothing(solution->language)},
        {"expected", json_string(solution->expected)},
        {"status", json_string(statuses[solution->status])},
        {"reason", text_or_nothing(solution->reason)},
        {"verdict", solution->status == SOLUTION_SKIPPED
                        ? NULL
                        : json_string(verdict_code(solution->verdict))},
        {"score", solution->scored ? json_real(solution->score) : NULL},
        {"test", text_or_nothing(solution->failed_test)},
        {"message", text_or_nothing(solution->message)},
        {"cpu_ms", ms_or_nothing(ran, solution->cpu_us)},
        {"time_limit_ms", ms_or_nothing(ran, solution->time_limit_us)},
        {"memory_kib", ran ? json_integer(solution->memory_bytes / KIB) : NULL},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].value)
            json_object_set_new(json, fields[i].key, fields[i].value);
    return json;
}

void verify_report_print_json(const char *problem, const struct verification *report)
{
    json_t *solutions = json_array();
    for (guint i = 0; i < report->solutions->len; i++)
        json_array_append_new(solutions, encode_solution(solution_at(report, i)));
    json_auto_t *json = json_pack(
        "{si so sb si si so* sb so so so}", "format", REPORT_FORMAT, "problem",
        text_or_nothing(problem), "ok", verification_passed(report), "tests", report->tests,
        "validated", report->validated, "time_limit_ms",
        ms_or_nothing(report->time_limit_us > 0, report->time_limit_us), "time_limit_derived",
        report->time_limit_derived, "errors", encode_texts(report->errors), "warnings",
        encode_texts(report->warnings), "solutions", solutions);
    output_json(json);
}
