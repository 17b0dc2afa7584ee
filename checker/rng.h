/* Seeded random numbers (SplitMix64) that are the same on every machine.
 *
 * Draw once per statement: C leaves the order of arguments and operands to the compiler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

struct rng rng_new(uint64_t seed);
/* From low to high, both included. */
int64_t rng_between(struct rng *rng, int64_t low, int64_t high);
/* From 0 to high, with each number of binary digits about as likely as any other. */
int64_t rng_any_size(struct rng *rng, int64_t high);
bool rng_one_in(struct rng *rng, int64_t odds);
