/* A temporary working folder for each test, and ways to fill it and to check messages. */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "base/file.h"
#include "unit.h"

#define folder_test(function) cmocka_unit_test_setup_teardown(function, folder_enter, folder_leave)

#define assert_contains(text, part)                                       \
    do {                                                                  \
        if (!strstr((text), (part)))                                      \
            fail_msg("expected to find\n  %s\nin\n  %s", (part), (text)); \
    } while (0)

#define assert_words(list, expected)                                \
    do {                                                            \
        g_autofree char *joined = g_strjoinv(" ", (char **)(list)); \
        assert_string_equal(joined, (expected));                    \
    } while (0)

static inline int folder_enter(void **state)
{
    *state = g_dir_make_tmp("judged-test-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static inline int folder_leave(void **state)
{
    g_autofree char *dir = *state;
    struct error err;
    return chdir("/") < 0 ? -1 : file_remove_tree(dir, &err);
}

/* Writes a file, and the folders that it is in. */
static inline void folder_put(const char *path, const char *text)
{
    g_autofree char *parent = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(parent, 0755), 0);
    struct error err;
    assert_int_equal(file_write(AT_FDCWD, path, text, strlen(text), 0644, &err), 0);
}

static inline void folder_remove(const char *path)
{
    struct error err;
    assert_int_equal(file_remove_tree(path, &err), 0);
}
