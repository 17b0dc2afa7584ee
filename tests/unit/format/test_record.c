#include <errno.h>
#include <glib.h>

#include "format/record.h"
#include "unit.h"

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

static json_t *make_record(const char *user, const char *verdict, const char *feedback)
{
    json_auto_t *result = json_pack(
        "{ss ss ss sf si si si ss ss ss ss s{ss} s{ss} s[{ss ss sf ss}] ss si}", "verdict", verdict,
        "feedback", feedback, "message", "secret reason", "cpu_ms", 1.2, "memory_kib", 812,
        "passed", 3, "total", 120, "stderr", "secret", "future", "secret", "compile_output",
        "own warning", "team_message", "own hint", "counterexample", "input", "secret",
        "failed_test", "input", "secret", "tests", "name", "own test", "verdict", verdict, "cpu_ms",
        1.2, "message", "secret", "user", "impostor", "judging", 9);
    json_object_set_new(result, "groups", json_pack("[{ss}]", "name", "own group"));
    struct submission submission = {42, "13913", user, "own er", "own.c", NULL, "c", 0};
    return record_new(&submission, result, "own host/0", 1, INT64_C(1769850000120000));
}

static bool shows(json_t *record, enum record_reader reader, const char *text)
{
    json_auto_t *redacted = record_redact(record, reader);
    g_autofree char *json = record_json(redacted);
    return strstr(json, text);
}

TEST(the_line_is_aligned)
{
    json_auto_t *record = make_record("zoë", "WA", "full");
    g_autofree char *line = record_line(record);
    assert_string_equal(line, "2026-01-31T09:00:00.120Z  #42     WA   13913         zoë           "
                              "own.c                  3/120      1.2 ms    812 KiB  secret reason");
}

TEST(any_bytes_give_one_line_of_text)
{
    json_auto_t *record = make_record("a\nb\033[2J\xff", "WA", "full");
    g_autofree char *line = record_line(record), *json = record_json(record);
    assert_null(strpbrk(line, "\n\033\xff"));
    assert_null(strpbrk(json, "\n\033\xff"));
    json_auto_t *parsed = NULL;
    struct error err;
    assert_int_equal(record_parse(json, strlen(json), &parsed, &err), 0);
    assert_true(json_equal(parsed, record));
}

TEST(a_result_cannot_say_whose_it_is)
{
    json_auto_t *record = make_record("alice", "WA", "full");
    assert_string_equal(record_text(record, "user"), "alice");
    assert_int_equal(record_judging(record), 1);
}

TEST(each_reader_sees_only_their_part)
{
    json_auto_t *full = make_record("a", "WA", "full"), *terse = make_record("a", "WA", "verdict");
    json_auto_t *refused = make_record("a", "SE", "verdict");
    assert_true(shows(terse, RECORD_FOR_STAFF, "future"));
    assert_true(shows(full, RECORD_FOR_SUBMITTER, "counterexample"));
    assert_false(shows(terse, RECORD_FOR_SUBMITTER, "secret"));
    assert_true(shows(terse, RECORD_FOR_SUBMITTER, "own warning"));
    assert_true(shows(terse, RECORD_FOR_SUBMITTER, "own hint"));
    assert_true(shows(refused, RECORD_FOR_SUBMITTER, "secret reason"));
    assert_false(shows(full, RECORD_FOR_PROJECTOR, "secret"));
    assert_false(shows(refused, RECORD_FOR_PROJECTOR, "secret"));
    assert_false(shows(full, RECORD_FOR_PROJECTOR, "own"));
    assert_true(shows(full, RECORD_FOR_PROJECTOR, "[{\"verdict\": \"WA\", \"cpu_ms\": 1.2}]"));
}

TEST(a_newer_format_is_refused)
{
    json_t *record;
    struct error err;
    assert_int_equal(record_parse("{\"format\": 2}", 13, &record, &err), -EPROTO);
    assert_int_equal(record_parse("[]", 2, &record, &err), -EBADMSG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_line_is_aligned),
        cmocka_unit_test(any_bytes_give_one_line_of_text),
        cmocka_unit_test(a_result_cannot_say_whose_it_is),
        cmocka_unit_test(each_reader_sees_only_their_part),
        cmocka_unit_test(a_newer_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
