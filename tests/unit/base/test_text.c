#include <glib.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "unit.h"

#define assert_text(made, expected)          \
    do {                                     \
        g_autofree char *text = (made);      \
        assert_string_equal(text, expected); \
    } while (0)

static void users_bytes_stay_text(void **state G_GNUC_UNUSED)
{
    assert_text(text_line("a\nb\x1b[2J\xff \u00e9\u2028"), "a\\nb\\x1b[2J\uFFFD \u00e9\\u2028");
    assert_text(text_block("a\n\tb\r"), "a\n\tb\\x0d");
    assert_text(text_excerpt("a\0bcd", 5, 3), "a\uFFFDb...");
    assert_text(text_excerpt(NULL, 0, 3), "");
}

static void only_near_misses_are_suggested(void **state G_GNUC_UNUSED)
{
    const char *names[] = {"log", "show", "status", NULL};
    assert_string_equal(text_suggest("shwo", names), "show");
    assert_string_equal(text_suggest("STATS", names), "status");
    assert_null(text_suggest("run", names));
}

static void quantities_are_read_as_people_type_them(void **state G_GNUC_UNUSED)
{
    int64_t value = 0;
    assert_true(units_parse_size(" 1.5 gb ", &value));
    assert_int_equal(value, 1536 * MIB);
    assert_true(units_parse_duration("010s", &value));
    assert_int_equal(value, 10 * SECOND_US);
    const char *wrong[] = {"", "2", "s", "-1s", "1e3s", "1.2.3s", "1,5s", "99999999999999999999s"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(units_parse_duration(wrong[i], &value));
}

static void quantities_are_shown_without_idle_zeros(void **state G_GNUC_UNUSED)
{
    assert_string_equal(units_size(0).text, "0 B");
    assert_string_equal(units_size(100 * MIB).text, "100 MiB");
    assert_string_equal(units_duration(2104000).text, "2.104 s");
}

static void timestamps_survive_a_round_trip(void **state G_GNUC_UNUSED)
{
    assert_string_equal(timestamp_format(1769850000120000).text, "2026-01-31T09:00:00.120Z");
    for (int64_t ms = 0; ms < 60000; ms += 7) {
        int64_t us = 1769850000000000 + ms * MILLISECOND_US, parsed = 0;
        assert_true(timestamp_parse(timestamp_format(us).text, &parsed));
        assert_int_equal(parsed, us);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_bytes_stay_text),
        cmocka_unit_test(only_near_misses_are_suggested),
        cmocka_unit_test(quantities_are_read_as_people_type_them),
        cmocka_unit_test(quantities_are_shown_without_idle_zeros),
        cmocka_unit_test(timestamps_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
