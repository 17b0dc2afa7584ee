/* Generators and shrink steps. Problems name a generator and a seed in place of their tests, so a
 * released generator must never change what it makes. */
#include "checker/hide_and_seek.h"
#include "checker/rng.h"

enum {
    MAX = HIDE_AND_SEEK_MAX,
    BINARY_DIGITS = 17,
};

static int64_t clamp(int64_t position)
{
    return position < 0 ? 0 : position > MAX ? MAX : position;
}

static void write_trip(int64_t from, int64_t to, struct builtin_input *ret_input)
{
    ret_input->size = 0;
    builtin_input_append(ret_input, clamp(from), ' ');
    builtin_input_append(ret_input, clamp(to), '\n');
}

/* With N > K there is only one way to go, so few inputs are spent on that. */
static void generate_up_to(struct rng *rng, int64_t high, struct builtin_input *ret_input)
{
    int64_t to = rng_between(rng, 0, high);
    write_trip(rng_between(rng, 0, rng_one_in(rng, 4) ? high : to), to, ret_input);
}

static void generate_tiny(struct rng *rng, struct builtin_input *ret_input)
{
    generate_up_to(rng, 12, ret_input);
}

static void generate_small(struct rng *rng, struct builtin_input *ret_input)
{
    generate_up_to(rng, 100, ret_input);
}

static void generate_medium(struct rng *rng, struct builtin_input *ret_input)
{
    generate_up_to(rng, 3000, ret_input);
}

/* Many doublings, with a choice at each of them. */
static void generate_far(struct rng *rng, struct builtin_input *ret_input)
{
    int64_t to = rng_between(rng, MAX / 10, MAX);
    write_trip(rng_any_size(rng, to / 16), to, ret_input);
}

/* Near K * 3 / 2^i, where one doubling more and one fewer cost about the same. */
static void generate_close_call(struct rng *rng, struct builtin_input *ret_input)
{
    int64_t to = rng_between(rng, MAX / 2, MAX);
    to >>= rng_between(rng, 0, 9);
    int64_t from = to * 3 >> rng_between(rng, 2, 6);
    write_trip(from + rng_between(rng, -2, 2), to, ret_input);
}

static int64_t near_an_edge(struct rng *rng)
{
    int64_t edge = rng_one_in(rng, 2) ? MAX : INT64_C(1) << (BINARY_DIGITS - 1);
    edge >>= rng_any_size(rng, BINARY_DIGITS);
    return edge + rng_between(rng, -3, 3);
}

/* Near the ends of the range, its halves and the powers of two. */
static void generate_edge(struct rng *rng, struct builtin_input *ret_input)
{
    int64_t from = near_an_edge(rng);
    int64_t to = near_an_edge(rng);
    if (from > to && !rng_one_in(rng, 4))
        write_trip(to, from, ret_input);
    else
        write_trip(from, to, ret_input);
}

static void generate_large(struct rng *rng, struct builtin_input *ret_input)
{
    generate_up_to(rng, MAX, ret_input);
}

const struct builtin_generator hide_and_seek_generators[] = {
    {"tiny", generate_tiny},     {"small", generate_small},
    {"medium", generate_medium}, {"close-call", generate_close_call},
    {"far", generate_far},       {"edge", generate_edge},
    {"large", generate_large},   {NULL, NULL},
};

enum {
    HALVING_STEPS = 4,
    SUBTRACTING_STEPS = 4 * BINARY_DIGITS,
    /* Every pair up to this sum is tried, least first, so a failure among them is the smallest. */
    SMALL_SUM = 24,
    SMALL_PAIR_STEPS = (SMALL_SUM + 1) * (SMALL_SUM + 2) / 2,
};

static struct hide_and_seek change(struct hide_and_seek trip, size_t step)
{
    int64_t from = trip.from, to = trip.to;
    if (step < HALVING_STEPS)
        return (struct hide_and_seek[]){{from / 2, to / 2},
                                        {(from + 1) / 2, (to + 1) / 2},
                                        {from, to / 2},
                                        {from / 2, to}}[step];
    step -= HALVING_STEPS;

    if (step < SUBTRACTING_STEPS) {
        int64_t by = INT64_C(1) << (BINARY_DIGITS - 1 - step / 4);
        return (struct hide_and_seek[]){{from - by, to - by},
                                        {from - by, to - 2 * by},
                                        {from - by, to},
                                        {from, to - by}}[step % 4];
    }
    step -= SUBTRACTING_STEPS;

    size_t sum = 0;
    for (; step > sum; sum++)
        step -= sum + 1;
    return (struct hide_and_seek){(int64_t)step, (int64_t)(sum - step)};
}

bool hide_and_seek_shrink(struct span input, size_t *step, struct builtin_input *ret_input)
{
    struct hide_and_seek trip;
    struct check_reason why;
    if (!hide_and_seek_read(input, &trip, &why))
        return false;

    while (*step < HALVING_STEPS + SUBTRACTING_STEPS + SMALL_PAIR_STEPS) {
        struct hide_and_seek next = change(trip, (*step)++);
        if (next.from >= 0 && next.to >= 0 && next.from + next.to < trip.from + trip.to) {
            write_trip(next.from, next.to, ret_input);
            return true;
        }
    }
    return false;
}
