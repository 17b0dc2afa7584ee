/* Replies that many open pages share, so that watching costs the judge next to nothing.
 *
 * A reply is good for as long as the state has the version that it was built from. After that, a
 * client that only asks again is still given it for a while: long enough for all rebuilding on
 * behalf of open pages to fit in a small share of one core. */
#pragma once

#include <stdint.h>

#include "web/reply.h"

enum {
    REPLY_CACHE_MAX_BYTES = 32 << 20,
    /* Each reply rests this many times as long as it took to build, for each reply in demand, */
    REPLY_CACHE_REST_FACTOR = 100,
    /* but the demand for others never makes it rest longer than this. */
    REPLY_CACHE_MAX_CROWDED_US = 10 * 1000 * 1000,
};

struct reply_lookup {
    const char *key;
    uint64_t version; /* of the state */
    int64_t now_us;
    bool may_lag;
};

struct reply_cache;

struct reply_cache *reply_cache_new(void);
void reply_cache_free(struct reply_cache *cache);

/* A new reference, or NULL if the reply must be built. */
struct reply *reply_cache_get(struct reply_cache *cache, const struct reply_lookup *lookup);
/* Keeps a reference. cost_us is the CPU time that building it took. */
void reply_cache_put(struct reply_cache *cache, const struct reply_lookup *lookup,
                     struct reply *reply, int64_t cost_us);
