#include "checker/rng.h"

#include <assert.h>

static uint64_t next(struct rng *rng)
{
    uint64_t z = rng->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

struct rng rng_new(uint64_t seed)
{
    struct rng rng = {seed};
    rng.state = next(&rng);
    return rng;
}

int64_t rng_between(struct rng *rng, int64_t low, int64_t high)
{
    assert(low <= high);
    return low + (int64_t)(next(rng) % (uint64_t)(high - low + 1));
}

int64_t rng_any_size(struct rng *rng, int64_t high)
{
    int digits = 0;
    while (high >> digits > 1)
        digits++;
    return rng_between(rng, 0, high >> rng_between(rng, 0, digits));
}

bool rng_one_in(struct rng *rng, int64_t odds)
{
    return rng_between(rng, 1, odds) == 1;
}
