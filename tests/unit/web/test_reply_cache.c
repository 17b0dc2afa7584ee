#include "base/units.h"
#include "unit.h"
#include "web/reply_cache.h"

enum {
    COST_US = 200
};

static void put(struct reply_cache *cache, const struct reply_lookup *lookup, size_t size)
{
    struct reply *reply = reply_new(HTTP_OK, "text/plain", g_bytes_new_take(g_malloc0(size), size));
    reply_cache_put(cache, lookup, reply, COST_US);
    reply_unref(reply);
}

static bool has(struct reply_cache *cache, const struct reply_lookup *lookup)
{
    struct reply *reply = reply_cache_get(cache, lookup);
    bool found = reply != NULL;
    reply_unref(reply);
    return found;
}

static void only_a_repeated_request_gets_an_outdated_reply(void **state)
{
    (void)state;
    struct reply_cache *cache = reply_cache_new();
    put(cache, &(struct reply_lookup){"a", .version = 1}, 1);

    const int64_t rest_us = COST_US * REPLY_CACHE_REST_FACTOR;
    assert_true(has(cache, &(struct reply_lookup){"a", 1, 3600 * SECOND_US, false}));
    assert_false(has(cache, &(struct reply_lookup){"b", 1, 0, true}));
    assert_false(has(cache, &(struct reply_lookup){"a", 2, 1, false}));
    assert_true(has(cache, &(struct reply_lookup){"a", 2, rest_us - 1, true}));
    assert_false(has(cache, &(struct reply_lookup){"a", 2, rest_us, true}));
    reply_cache_free(cache);
}

/* Each page has an address of its own and asks every two seconds, while the state never rests. */
static void many_pages_cost_a_bounded_share_and_still_update(void **state)
{
    (void)state;
    const int64_t pages = 200, period_us = 2 * SECOND_US, run_us = 600 * SECOND_US;
    struct reply_cache *cache = reply_cache_new();
    int64_t builds = 0;
    for (int64_t turn = 0; turn * period_us / pages < run_us; turn++) {
        g_autofree char *key = g_strdup_printf("page %d", (int)(turn % pages));
        struct reply_lookup lookup = {key, (uint64_t)turn, turn * period_us / pages, true};
        if (!has(cache, &lookup)) {
            put(cache, &lookup, 1);
            builds++;
        }
    }
    assert_in_range(builds, pages * run_us / (REPLY_CACHE_MAX_CROWDED_US + period_us),
                    run_us / REPLY_CACHE_REST_FACTOR / COST_US + 2 * pages);
    reply_cache_free(cache);
}

static void memory_is_bounded(void **state)
{
    (void)state;
    struct reply_cache *cache = reply_cache_new();
    put(cache, &(struct reply_lookup){.key = "huge"}, REPLY_CACHE_MAX_BYTES / 4);
    assert_false(has(cache, &(struct reply_lookup){.key = "huge"}));

    put(cache, &(struct reply_lookup){.key = "first"}, 1);
    for (int i = 0; i < 20; i++)
        put(cache, &(struct reply_lookup){.key = "replaced"}, REPLY_CACHE_MAX_BYTES / 16);
    assert_true(has(cache, &(struct reply_lookup){.key = "first"}));

    for (char key[] = "a"; key[0] < 'a' + 16; key[0]++)
        put(cache, &(struct reply_lookup){.key = key}, REPLY_CACHE_MAX_BYTES / 16);
    assert_false(has(cache, &(struct reply_lookup){.key = "first"}));
    reply_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_repeated_request_gets_an_outdated_reply),
        cmocka_unit_test(many_pages_cost_a_bounded_share_and_still_update),
        cmocka_unit_test(memory_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
