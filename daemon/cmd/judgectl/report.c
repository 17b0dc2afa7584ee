#include "report.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "command.h"
#include "format/record.h"
#include "model/verdict.h"

enum {
    SHORT_TEST_LIST = 12
};

static struct units_text time_of(const json_t *object, const char *key)
{
    return units_duration((int64_t)(record_number(object, key) * MILLISECOND_US + 0.5));
}

static struct units_text memory_of(const json_t *object)
{
    return units_size(record_integer(object, "memory_kib") * KIB);
}

static const char *optional_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* "30/100", "30", or "" if it has no score. */
static struct units_text score_of(const json_t *object)
{
    struct units_text score = {0};
    if (json_object_get(object, "max_score"))
        snprintf(score.text, sizeof score.text, "%.8g/%.8g", record_number(object, "score"),
                 record_number(object, "max_score"));
    else if (json_object_get(object, "score"))
        snprintf(score.text, sizeof score.text, "%.8g", record_number(object, "score"));
    return score;
}

static void add_verdict(struct table *table, const json_t *object, const char *score)
{
    const char *verdict = record_text(object, "verdict");
    table_add(table, output_verdict_colour(verdict), "%s%s%s", verdict, *score ? " " : "", score);
}

void report_add_outcome(struct table *table, const json_t *record)
{
    add_verdict(table, record, score_of(record).text);
    bool ran = record_integer(record, "memory_kib") > 0;
    if (ran)
        table_add(table, COLOUR_NONE, "%" PRId64 "/%" PRId64, record_integer(record, "passed"),
                  record_integer(record, "total"));
    else
        table_add(table, COLOUR_NONE, "-");
    table_add(table, COLOUR_NONE, "%s", ran ? time_of(record, "cpu_ms").text : "-");
    table_add(table, COLOUR_NONE, "%s", ran ? memory_of(record).text : "-");
}

void report_heading(const json_t *submission)
{
    if (record_integer(submission, "id") > 0) {
        const char *user = record_text(submission, "user");
        const char *owner = record_text(submission, "owner");
        output_label("Submission");
        output_text(COLOUR_NONE, "%" PRId64 " by %s", record_integer(submission, "id"), user);
        if (!g_str_equal(user, owner))
            output_text(COLOUR_NONE, " (handed in by %s)", owner);
        output_line(COLOUR_NONE, ", %s",
                    output_local_time(record_text(submission, "received")).text);
    }
    output_label("Problem");
    output_line(COLOUR_NONE, "%s", record_text(submission, "problem"));
    output_label("File");
    output_text(COLOUR_NONE, "%s", record_text(submission, "file"));
    if (optional_text(submission, "language"))
        output_text(COLOUR_NONE, " (%s)", record_text(submission, "language"));
    putchar('\n');
}

static void print_lines(const char *label, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!**line)
            continue;
        output_label(line == lines ? label : "");
        output_line(COLOUR_NONE, "%s", *line);
    }
}

static void print_usage(const json_t *record)
{
    const json_t *limits = json_object_get(record, "limits");
    output_label("Passed");
    output_line(COLOUR_NONE, "%" PRId64 " of %" PRId64 " tests", record_integer(record, "passed"),
                record_integer(record, "total"));
    output_label("Time");
    output_line(COLOUR_NONE, "%s%s%s", time_of(record, "cpu_ms").text, limits ? " of " : "",
                limits ? time_of(limits, "time_ms").text : "");
    output_label("Memory");
    output_line(COLOUR_NONE, "%s%s%s", memory_of(record).text, limits ? " of " : "",
                limits ? memory_of(limits).text : "");
}

static void print_verdict(const json_t *record)
{
    const char *code = record_text(record, "verdict"), *message = record_text(record, "message");
    enum verdict verdict;
    output_label("Verdict");
    output_text(output_verdict_colour(code), "%s", code);
    if (verdict_parse(code, &verdict))
        output_text(COLOUR_NONE, " (%s)", verdict_meaning(verdict));
    if (record_judging(record) > 1)
        output_text(COLOUR_NONE, ", in judging %d", record_judging(record));
    putchar('\n');

    print_lines("Reason", message);
    if (!*message && json_is_true(json_object_get(record, "redacted")) && !g_str_equal(code, "AC"))
        print_lines("Reason", "shown to staff only");
    print_lines("Message", record_text(record, "team_message"));
    print_lines("Score", score_of(record).text);
    if (json_array_size(json_object_get(record, "tests")) > 0)
        print_usage(record);
}

static void print_groups(const json_t *groups)
{
    if (json_array_size(groups) == 0)
        return;
    cleanup_table struct table *table =
        table_new((const char *[]){"GROUP", "VERDICT", ">SCORE", NULL});
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        table_add(table, COLOUR_NONE, "%s", record_text(group, "name"));
        if (json_is_true(json_object_get(group, "skipped")))
            table_add(table, COLOUR_FAINT, "skipped");
        else
            add_verdict(table, group, "");
        table_add(table, COLOUR_NONE, "%s", score_of(group).text);
    }
    putchar('\n');
    table_print(table);
}

static void add_test(struct table *table, const json_t *test)
{
    const char *message = record_text(test, "message");
    bool repeated = json_is_true(json_object_get(test, "repeated"));
    table_add(table, COLOUR_NONE, "%s", record_text(test, "name"));
    add_verdict(table, test, score_of(test).text);
    table_add(table, COLOUR_NONE, "%s", time_of(test, "cpu_ms").text);
    table_add(table, COLOUR_NONE, "%s", time_of(test, "wall_ms").text);
    table_add(table, COLOUR_NONE, "%s", memory_of(test).text);
    table_add(table, COLOUR_NONE, "%s%s%s", repeated ? "(run twice)" : "",
              repeated && *message ? " " : "", message);
}

static void print_tests(const json_t *tests, bool all_tests)
{
    cleanup_table struct table *table =
        table_new((const char *[]){"TEST", "VERDICT", ">TIME", ">WALL", ">MEMORY", "", NULL});
    size_t count = json_array_size(tests), shown = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *test = json_array_get(tests, i);
        if (all_tests || count <= SHORT_TEST_LIST ||
            !g_str_equal(record_text(test, "verdict"), "AC")) {
            add_test(table, test);
            shown++;
        }
    }
    if (shown > 0) {
        putchar('\n');
        table_print(table);
    }
}

static void print_example(const char *heading, const json_t *example, const char *reason)
{
    if (!example)
        return;
    output_block(heading, optional_text(example, "input"));
    output_block("A right answer", optional_text(example, "expected"));
    output_block("The program's output", optional_text(example, "output"));
    if (!g_str_has_prefix(reason, record_text(example, "message")))
        output_block("Why it fails", optional_text(example, "message"));
}

void report_record(const json_t *record, bool all_tests)
{
    report_heading(record);
    print_verdict(record);
    print_groups(json_object_get(record, "groups"));
    print_tests(json_object_get(record, "tests"), all_tests);
    if (*record_text(record, "compile_output"))
        output_block("Compiler output", record_text(record, "compile_output"));
    if (*record_text(record, "stderr"))
        output_block("Standard error", record_text(record, "stderr"));
    const char *reason = record_text(record, "message");
    print_example("Input of the failed test", json_object_get(record, "failed_test"), reason);
    print_example("Counterexample", json_object_get(record, "counterexample"), reason);
}

int report_exit_status(const json_t *record)
{
    const char *verdict = record_text(record, "verdict");
    if (g_str_equal(verdict, "AC"))
        return EXIT_ACCEPTED;
    return g_str_equal(verdict, "JE") ? EXIT_TROUBLE : EXIT_REJECTED;
}

int command_report(const struct command *command, const json_t *record)
{
    if (command->json)
        output_json(record);
    else
        report_record(record, false);
    return report_exit_status(record);
}
