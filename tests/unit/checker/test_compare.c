#include <stdlib.h>
#include <string.h>

#include "checker/clean.h"
#include "checker/compare.h"
#include "checker/rng.h"
#include "checker/scan.h"
#include "expect.h"
#include "unit.h"

#define BOM "\xef\xbb\xbf"
#define FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void expect_icpc(const char *const *flags, const char *answer, const char *output,
                        const char *reason)
{
    struct compare_options options;
    struct check_reason why;
    assert_true(compare_parse_icpc_flags(flags, false, &options, &why));
    expect_verdict(compare_tokens(&options, text(answer), text(output), &why), &why, reason);
}

static void expect_tokens(const char *answer, const char *output, const char *reason)
{
    expect_icpc(FLAGS("case_sensitive"), answer, output, reason);
}

static void expect_exact(const char *answer, const char *output, const char *reason)
{
    struct check_reason why;
    expect_verdict(compare_exact(text(answer), text(output), &why), &why, reason);
}

static void tokens_ignore_whitespace_and_nothing_else(void **state)
{
    (void)state;
    expect_tokens(BOM "1 2\r\n3", " 1\n2\t3 \n\n", NULL);
    expect_tokens("", " \n", NULL);
    expect_tokens("a\nb\n", "a\nB\n", "line 2: expected \"b\", found \"B\"");
    expect_tokens("12 3", "1 23", "line 1: expected \"12\", found \"1\"");
    expect_tokens("12", "123", "line 1: expected \"12\", found \"123\"");
    expect_tokens("1", "1.0", "line 1: expected \"1\", found \"1.0\"");
    expect_tokens("1 2\n", "1", "line 1: expected \"2\", but the output ends");
    expect_tokens("1\n", "1\n\n2", "line 3: extra text after the answer: \"2\"");
    expect_tokens("0123456789012345678901234567890123456789a",
                  "0123456789012345678901234567890123456789b",
                  "line 1: expected ...\"01234567890123456789a\", found "
                  "...\"01234567890123456789b\"");

    struct check_reason why;
    struct compare_options plain = {0};
    expect_verdict(compare_tokens(&plain, text("7"), (struct span){"7\0x", 3}, &why), &why,
                   "line 1: expected \"7\", found \"7\\x00x\"");
    expect_verdict(compare_tokens(&plain, text("7"), (struct span){0}, &why), &why,
                   "line 1: expected \"7\", but the output ends");
}

static void other_separators_hide_no_difference(void **state)
{
    (void)state;
    const char answer[] = "10 21 32 43 54 65 76 87 98 10 21 32 43 54 65 76 87 98 10 21";
    char output[sizeof answer];
    for (size_t i = 0; i < sizeof answer; i++)
        output[i] = (char)(answer[i] == ' ' ? '\t' + (int)i % 5 : answer[i]);
    struct span expected = {answer, strlen(answer)}, found = {output, strlen(answer)};
    struct compare_options options = {0};
    struct check_reason why;
    for (size_t i = 0; i < found.size; i++) {
        char right = output[i];
        for (int byte = 0; byte < 256; byte++) {
            output[i] = (char)byte;
            bool same = byte == right || (answer[i] == ' ' && scan_is_space((char)byte));
            assert_int_equal(compare_tokens(&options, expected, found, &why),
                             same ? CHECK_ACCEPTED : CHECK_WRONG);
        }
        output[i] = right;
    }
}

static void exact_minds_all_but_line_ends(void **state)
{
    (void)state;
    expect_exact(BOM "a b\r\nc", "a b\nc\n", NULL);
    expect_exact("a b\nc\n", "a b\r\nc", NULL);
    expect_exact("", "", NULL);
    expect_exact("a\nb c\n", "a\nb  c\n", "line 2: expected \"b c\", found \"b  c\"");
    expect_exact("a\n", "a \n", "line 1: expected \"a\", found \"a \"");
    expect_exact("a\n", "a\n\n", "line 2: extra line after the answer: \"\"");
    expect_exact("a\n\n", "a\n", "line 2: expected \"\", but the output ends");
}

static void numbers_match_within_a_tolerance(void **state)
{
    (void)state;
    const char *const *absolute = FLAGS("float_absolute_tolerance", "0.5");
    const char *const *relative = FLAGS("float_relative_tolerance", "0.5");
    const char *const *both = FLAGS("float_tolerance", "0.5");
    expect_icpc(absolute, "1 100 x", "1.5 +.995E2 X", NULL);
    expect_icpc(absolute, "100", "101",
                "line 1: expected \"100\", found \"101\", which is off by 1 where 0.5 is allowed");
    expect_icpc(relative, "-100 0", "-50. -0.0", NULL);
    expect_icpc(relative, "50", "100",
                "line 1: expected \"50\", found \"100\", which is off by 50 where 25 is allowed");
    expect_icpc(both, "0 100", "0.5 150", NULL);
    expect_icpc(both, "nan 1e999", "NaN 1e999", NULL);
    expect_icpc(both, "inf", "1e308", "line 1: expected \"inf\", found \"1e308\"");
    expect_icpc(both, "1", "nan", "line 1: expected \"1\", found \"nan\", which is not a number");
    expect_icpc(FLAGS("float_tolerance", "0"), "1", "1.000", NULL);
    expect_icpc(NULL, "1", "1.000", "line 1: expected \"1\", found \"1.000\"");
    expect_icpc(FLAGS("float_tolerance", "9", "float_tolerance", "-1"), "1", "1.0",
                "line 1: expected \"1\", found \"1.0\"");
}

static void float_accepts_the_very_edge_of_its_tolerance(void **state)
{
    (void)state;
    struct compare_options options = {.has_absolute = true, .absolute = 0.01};
    struct check_reason why;
    assert_int_equal(compare_tokens(&options, text("0.3"), text("0.31"), &why), CHECK_ACCEPTED);
    assert_int_equal(compare_tokens(&options, text("0.3"), text("0.310001"), &why), CHECK_WRONG);
    expect_icpc(FLAGS("float_tolerance", "0.01"), "0.3", "0.31",
                "line 1: expected \"0.3\", found \"0.31\", which is off by 0.010000000000000009 "
                "where 0.01 is allowed");
}

static void space_change_sensitive_minds_every_byte(void **state)
{
    (void)state;
    const char *const *flags = FLAGS("space_change_sensitive", "float_tolerance", "0.1");
    expect_icpc(flags, " yes  1\n", " YES  1.05\n", NULL);
    expect_icpc(flags, "a\n", "a", "line 1: the whitespace differs: expected \"\\n\", found \"\"");
    expect_icpc(flags, "a", " a", "line 1: the whitespace differs: expected \"\", found \" \"");
    expect_icpc(flags, "a\nb c", "a\nb  c",
                "line 2: the whitespace differs: expected \" \", found \"  \"");
}

static void expect_bad_flags(const char *const *flags, bool strict, const char *part)
{
    struct compare_options options;
    struct check_reason why;
    assert_false(compare_parse_icpc_flags(flags, strict, &options, &why));
    assert_non_null(strstr(why.message, part));
}

static void bad_flags_are_named(void **state)
{
    (void)state;
    expect_bad_flags(FLAGS("case_insensitive"), false, "flag \"case_insensitive\"");
    expect_bad_flags(FLAGS("float_tolerance"), false, "found nothing");
    expect_bad_flags(FLAGS("float_tolerance", "nan"), false, "found \"nan\"");
    expect_bad_flags(FLAGS("float_tolerance", "-1"), true, "found \"-1\"");
    expect_bad_flags(FLAGS("float_tolerance", "1", "float_absolute_tolerance", "1"), true,
                     "already set");
}

static void reads_numbers_as_strtod_does(void **state)
{
    (void)state;
    struct rng rng = rng_new(1);
    double value;
    for (int i = 0; i < 20000; i++) {
        char number[256];
        int digits = 1 + (int)rng_any_size(&rng, 120), point = (int)rng_between(&rng, 0, digits);
        for (int j = 0; j <= digits; j++)
            number[j] = (char)(j == point ? '.' : '0' + rng_between(&rng, 0, 9));
        sprintf(number + digits + 1, "e%d", (int)rng_between(&rng, -30, 30) * (i % 2));
        assert_true(scan_real(text(number), &value));
        assert_true(value == strtod(number, NULL));
    }
    assert_true(scan_real(text("1e-99999999999999999999999"), &value) && value == 0);

    const char *const others[] = {"",     ".",   "-",   "e5",    "1e",   "1e+",
                                  "0x10", "1,5", "+-1", "1.2.3", "1e999"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(scan_real(text(others[i]), &value));
}

/* One space after each token, and nothing else. */
static void squeeze(const char *from, char *to)
{
    for (; *from; from++) {
        if (!strchr(" \r\n", *from))
            to += sprintf(to, strchr(" \r\n", from[1]) ? "%c " : "%c", *from);
    }
    *to = '\0';
}

static void cleaned(const char *from, char *to)
{
    to[clean_text(text(from), to)] = '\0';
    assert_int_equal(clean_is_needed(text(from)), strcmp(from, to) != 0);
}

/* Skipping equal bytes in blocks must not change a verdict, wherever the difference falls. */
static void agrees_with_comparing_normal_forms(void **state)
{
    (void)state;
    struct rng rng = rng_new(2);
    int accepted = 0;
    for (int i = 0; i < 5000; i++) {
        char answer[700] = {0}, output[702] = {0}, first[1400], second[1400];
        int64_t size = rng_any_size(&rng, 699);
        for (int j = 0; j < size; j++)
            answer[j] = "aab \n"[rng_between(&rng, 0, 4)];
        int at = (int)rng_between(&rng, 0, size), removed = at < size && rng_one_in(&rng, 2);
        sprintf(output, "%.*s%.1s%s", at, answer, &"a \n\r"[rng_between(&rng, 0, 4)],
                answer + at + removed);

        struct check_reason why;
        squeeze(answer, first);
        squeeze(output, second);
        bool same = strcmp(first, second) == 0;
        accepted += same;
        struct compare_options options = {0};
        assert_int_equal(!compare_tokens(&options, text(answer), text(output), &why), same);
        options.space_sensitive = true;
        assert_int_equal(!compare_tokens(&options, text(answer), text(output), &why),
                         strcmp(answer, output) == 0);
        cleaned(answer, first);
        cleaned(output, second);
        assert_int_equal(!compare_exact(text(answer), text(output), &why),
                         strcmp(first, second) == 0);
    }
    assert_in_range(accepted, 1000, 4000);
}

static void cleans_what_editors_add(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {BOM "1\r\n2", "1\n2\n"}, {BOM, ""}, {"", ""}, {"a\rb \n", "a\rb \n"}, {"a\r", "a\n"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char clean[16];
        cleaned(cases[i][0], clean);
        assert_string_equal(clean, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_ignore_whitespace_and_nothing_else),
        cmocka_unit_test(other_separators_hide_no_difference),
        cmocka_unit_test(exact_minds_all_but_line_ends),
        cmocka_unit_test(numbers_match_within_a_tolerance),
        cmocka_unit_test(float_accepts_the_very_edge_of_its_tolerance),
        cmocka_unit_test(space_change_sensitive_minds_every_byte),
        cmocka_unit_test(bad_flags_are_named),
        cmocka_unit_test(reads_numbers_as_strtod_does),
        cmocka_unit_test(agrees_with_comparing_normal_forms),
        cmocka_unit_test(cleans_what_editors_add),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
