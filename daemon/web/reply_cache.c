#include "web/reply_cache.h"

#include <string.h>

#include "base/units.h"

enum {
    ENTRY_OVERHEAD_BYTES = 512,
    /* Every open page asks at least once in this time. */
    PERIOD_US = 4 * SECOND_US,
};

struct entry {
    struct reply *reply;
    uint64_t version;
    int64_t built_us, cost_us;
    int64_t period; /* in which it was last counted as in demand */
    size_t bytes;
};

struct reply_cache {
    GHashTable *entries;
    size_t bytes;
    int64_t period;
    int64_t demand, previous_demand; /* the entries that pages asked for, by period */
};

static void entry_free(void *data)
{
    struct entry *entry = data;
    reply_unref(entry->reply);
    g_free(entry);
}

struct reply_cache *reply_cache_new(void)
{
    struct reply_cache *cache = g_new0(struct reply_cache, 1);
    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    return cache;
}

void reply_cache_free(struct reply_cache *cache)
{
    if (!cache)
        return;
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

/* Counts the entry as in demand, and returns how many are. */
static int64_t count_demand(struct reply_cache *cache, struct entry *entry, int64_t now_us)
{
    int64_t period = now_us / PERIOD_US;
    if (period != cache->period) {
        cache->previous_demand = period == cache->period + 1 ? cache->demand : 0;
        cache->demand = 0;
        cache->period = period;
    }
    if (entry->period != period) {
        entry->period = period;
        cache->demand++;
    }
    return MAX(cache->demand, cache->previous_demand);
}

static bool is_resting(struct reply_cache *cache, struct entry *entry, int64_t now_us)
{
    int64_t alone_us = entry->cost_us * REPLY_CACHE_REST_FACTOR;
    int64_t crowded_us = alone_us * count_demand(cache, entry, now_us);
    int64_t age_us = now_us - entry->built_us;
    return age_us < alone_us || age_us < MIN(crowded_us, REPLY_CACHE_MAX_CROWDED_US);
}

struct reply *reply_cache_get(struct reply_cache *cache, const struct reply_lookup *lookup)
{
    struct entry *entry = g_hash_table_lookup(cache->entries, lookup->key);
    if (!entry)
        return NULL;
    bool resting = lookup->may_lag && is_resting(cache, entry, lookup->now_us);
    return resting || entry->version == lookup->version ? reply_ref(entry->reply) : NULL;
}

void reply_cache_put(struct reply_cache *cache, const struct reply_lookup *lookup,
                     struct reply *reply, int64_t cost_us)
{
    const struct entry *old = g_hash_table_lookup(cache->entries, lookup->key);
    struct entry entry = {
        .version = lookup->version,
        .built_us = lookup->now_us,
        .cost_us = cost_us,
        .period = old ? old->period : -1,
        .bytes = g_bytes_get_size(reply->body) + strlen(lookup->key) + ENTRY_OVERHEAD_BYTES,
    };
    if (old) {
        cache->bytes -= old->bytes;
        g_hash_table_remove(cache->entries, lookup->key);
    }
    if (entry.bytes > REPLY_CACHE_MAX_BYTES / 8)
        return;
    /* What open pages need comes back within seconds, so there is no order of eviction to keep. */
    if (cache->bytes + entry.bytes > REPLY_CACHE_MAX_BYTES) {
        g_hash_table_remove_all(cache->entries);
        cache->bytes = 0;
    }
    entry.reply = reply_ref(reply);
    cache->bytes += entry.bytes;
    g_hash_table_insert(cache->entries, g_strdup(lookup->key), g_memdup2(&entry, sizeof entry));
}
