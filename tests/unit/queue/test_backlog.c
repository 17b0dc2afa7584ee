#include "queue/backlog.h"
#include "unit.h"

static void expect_next(struct backlog *backlog, int64_t now_us, const char *path)
{
    struct candidate *candidate = backlog_next(backlog, now_us);
    assert_non_null(candidate);
    assert_string_equal(candidate->path, path);
    backlog_forget(backlog, candidate);
}

static void folders_and_owners_take_turns(void **state G_GNUC_UNUSED)
{
    struct backlog *backlog = backlog_new();
    backlog_note(backlog, "sum/1", SIGHTING_LISTED, 1);
    backlog_note(backlog, "sum/2", SIGHTING_LISTED, 1);
    backlog_note(backlog, "sum/1", SIGHTING_FINISHED, 1);
    backlog_note(backlog, "sum/other-owner", SIGHTING_LISTED, 2);
    backlog_note(backlog, "sum/bob/a", SIGHTING_LISTED, 1);
    expect_next(backlog, 0, "sum/1");
    expect_next(backlog, 0, "sum/other-owner");
    expect_next(backlog, 0, "sum/bob/a");
    expect_next(backlog, 0, "sum/2");
    assert_null(backlog_next(backlog, 0));
    backlog_free(backlog);
}

static void a_deferred_path_returns_when_due_or_closed(void **state G_GNUC_UNUSED)
{
    struct backlog *backlog = backlog_new();
    backlog_note(backlog, "due", SIGHTING_CREATED, 0);
    backlog_note(backlog, "closed", SIGHTING_CREATED, 0);
    backlog_defer(backlog, backlog_next(backlog, 0), 100);
    backlog_defer(backlog, backlog_next(backlog, 0), 200);
    backlog_note(backlog, "closed", SIGHTING_LISTED, 0);
    assert_null(backlog_next(backlog, 99));

    backlog_note(backlog, "closed", SIGHTING_FINISHED, 0);
    expect_next(backlog, 99, "closed");
    assert_int_equal(backlog_due_us(backlog), 100);
    expect_next(backlog, 100, "due");
    assert_int_equal(backlog_due_us(backlog), INT64_MAX);
    backlog_free(backlog);
}

static void it_says_when_it_is_full(void **state G_GNUC_UNUSED)
{
    struct backlog *backlog = backlog_new();
    for (int i = 0; i <= BACKLOG_MAX_PATHS; i++) {
        g_autofree char *path = g_strdup_printf("%d", i);
        assert_int_equal(backlog_note(backlog, path, SIGHTING_LISTED, 0), i < BACKLOG_MAX_PATHS);
    }
    backlog_free(backlog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_and_owners_take_turns),
        cmocka_unit_test(a_deferred_path_returns_when_due_or_closed),
        cmocka_unit_test(it_says_when_it_is_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
