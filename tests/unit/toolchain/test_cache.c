#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "toolchain/cache.h"

enum {
    ENTRY_BYTES = 100 * 1024,
    CAPACITY = 10,
};

struct fixture {
    char *dir;
    struct cache *cache;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new(struct fixture, 1);
    fixture->dir = g_dir_make_tmp("judged-test-XXXXXX", NULL);
    fixture->cache = cache_new(fixture->dir, (int64_t)CAPACITY * ENTRY_BYTES);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    struct error err;
    cache_free(fixture->cache);
    int r = file_remove_tree(fixture->dir, &err);
    g_free(fixture->dir);
    g_free(fixture);
    return r;
}

static struct digest key_of(int number)
{
    return digest_of(&number, sizeof number);
}

static bool is_whole(const struct cache_entry *entry)
{
    g_autofree char *path = g_build_filename(entry->path, "data", NULL);
    struct stat st;
    return stat(path, &st) == 0 && st.st_size == ENTRY_BYTES;
}

/* NULL on any failure, as child processes cannot assert. */
static struct cache_entry *obtain(struct cache *cache, int number)
{
    static const char data[ENTRY_BYTES];
    struct digest key = key_of(number);
    struct error err;
    g_autoptr(CacheDraft) draft = NULL;
    struct cache_entry *entry = cache_find(cache, &key);
    if (entry || cache_draft_new(cache, &key, true, &draft, &err) < 0 ||
        (entry = cache_find(cache, &key)))
        return entry;
    g_autofree char *path = g_build_filename(draft->path, "data", NULL);
    if (file_write(AT_FDCWD, path, data, sizeof data, 0644, &err) < 0 ||
        cache_publish(draft, &key, &entry, &err) < 0)
        return NULL;
    return entry;
}

static bool has(struct cache *cache, int number)
{
    struct digest key = key_of(number);
    g_autoptr(CacheEntry) entry = cache_find(cache, &key);
    return entry != NULL;
}

static guint count(const struct fixture *fixture, const char *folder)
{
    g_autofree char *path = g_build_filename(fixture->dir, "v1", folder, NULL);
    g_autoptr(GPtrArray) names = NULL;
    struct error err;
    assert_int_equal(file_list(AT_FDCWD, path, &names, &err), 0);
    return names->len;
}

static void the_least_used_entries_go_but_not_held_ones(void **state)
{
    struct fixture *fixture = *state;
    g_autoptr(CacheEntry) held = obtain(fixture->cache, 0);
    cache_entry_free(obtain(fixture->cache, 1));
    for (int number = 2; number < 3 * CAPACITY; number++) {
        g_autoptr(CacheEntry) entry = obtain(fixture->cache, number);
        /* Long ago, as the clock may not tick between two entries. */
        const struct timespec used[2] = {{.tv_sec = number}, {.tv_sec = number}};
        assert_int_equal(futimens(entry->lock_fd, used), 0);
        assert_in_range(count(fixture, "entries"), 3, CAPACITY);
        assert_true(has(fixture->cache, 1));
    }
    assert_true(is_whole(held));
    assert_false(has(fixture->cache, 2));
    assert_true(has(fixture->cache, 3 * CAPACITY - 2));
}

static void a_key_has_one_draft_at_a_time(void **state)
{
    struct fixture *fixture = *state;
    struct digest key = key_of(1);
    struct cache_draft *first, *second;
    struct error err;
    assert_int_equal(cache_draft_new(fixture->cache, &key, false, &first, &err), 0);
    assert_int_equal(cache_draft_new(fixture->cache, &key, false, &second, &err), -EWOULDBLOCK);
    cache_draft_free(first);
    assert_false(has(fixture->cache, 1));
    assert_int_equal(cache_draft_new(fixture->cache, &key, false, &second, &err), 0);
    cache_draft_free(second);
}

static pid_t start_user(struct cache *cache, guint32 seed)
{
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid > 0)
        return pid;
    for (GRand *random = g_rand_new_with_seed(seed);;) {
        g_autoptr(CacheEntry) entry = obtain(cache, g_rand_int_range(random, 0, 2 * CAPACITY));
        if (!entry || !is_whole(entry))
            _exit(1);
    }
}

static void killed_users_leave_no_half_entry_and_no_litter(void **state)
{
    struct fixture *fixture = *state;
    for (guint32 round = 0; round < 30; round++) {
        pid_t users[] = {start_user(fixture->cache, 3 * round),
                         start_user(fixture->cache, 3 * round + 1),
                         start_user(fixture->cache, 3 * round + 2)};
        for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
            int status;
            g_usleep(3000 + 100 * round);
            kill(users[i], SIGKILL);
            waitpid(users[i], &status, 0);
            assert_true(WIFSIGNALED(status));
        }
    }
    for (int number = 0; number < 3 * CAPACITY; number++) {
        g_autoptr(CacheEntry) entry = obtain(fixture->cache, number);
        assert_true(entry && is_whole(entry));
    }
    assert_int_equal(count(fixture, "drafts"), 0);
    assert_in_range(count(fixture, "entries"), 1, CAPACITY);
}

static void someone_elses_cache_is_read_but_not_written(void **state)
{
    struct fixture *fixture = *state;
    cache_entry_free(obtain(fixture->cache, 1));
    g_autofree char *root = g_build_filename(fixture->dir, "v1", NULL);
    assert_int_equal(geteuid() == 0 ? chown(root, 65534, 65534) : chmod(root, 0555), 0);

    struct cache *visitor = cache_new(fixture->dir, GIB);
    assert_true(has(visitor, 1));
    struct cache_entry *own = obtain(visitor, 2);
    assert_true(is_whole(own) && has(visitor, 2));
    g_autofree char *own_path = g_strdup(own->path);
    cache_entry_free(own);
    cache_free(visitor);

    assert_int_equal(count(fixture, "entries"), 1);
    assert_int_equal(access(own_path, F_OK), -1);
    chmod(root, 0755);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_least_used_entries_go_but_not_held_ones, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_key_has_one_draft_at_a_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(killed_users_leave_no_half_entry_and_no_litter, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(someone_elses_cache_is_read_but_not_written, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
