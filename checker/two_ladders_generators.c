/* Problems name a generator and a seed in place of their tests, so a released generator must never
 * change what it makes. */
#include <stdlib.h>

#include "checker/rng.h"
#include "checker/two_ladders.h"

enum {
    MAX = TWO_LADDERS_MAX,
    MAX_COINS = TWO_LADDERS_MAX_COINS,
};

/* Where a floor's coins lie. */
enum spread {
    ANYWHERE,
    BY_ZONE,     /* each left of, between or right of the ladders, or on one */
    BY_LADDER,   /* close to one ladder, or to both: changing ladders becomes a close call */
    AT_THE_ENDS, /* next to 0, the width or a ladder; so are the ladders */
    FAR_AWAY,    /* towards the end that is farther from a ladder: the greatest answers */
};

struct shape {
    int64_t min_coins, max_coins, coins_per_floor;
    int64_t width, height;
    enum spread spread;
};

static int64_t clamp(int64_t x, int64_t width)
{
    return x < 0 ? 0 : x > width ? width : x;
}

static int64_t pick_x(struct rng *rng, const struct shape *shape, const struct two_ladders *level,
                      int64_t side)
{
    const int64_t marks[] = {0, level->ladders[0], level->ladders[1], shape->width};
    int64_t gap = level->ladders[1] - level->ladders[0];
    int64_t mark = rng_between(rng, 0, 3);
    switch (shape->spread) {
    case BY_ZONE:
        return mark == 3 ? level->ladders[side] : rng_between(rng, marks[mark], marks[mark + 1]);
    case BY_LADDER:
        side = mark == 3 ? 1 - side : side;
        return clamp(level->ladders[side] + rng_between(rng, -gap / 3, gap / 3), shape->width);
    case AT_THE_ENDS:
        return clamp(marks[mark] + rng_between(rng, -2, 2), shape->width);
    case FAR_AWAY:
        return llabs((level->ladders[0] < shape->width / 2 ? shape->width : 0) -
                     rng_any_size(rng, shape->width));
    default:
        return rng_between(rng, 0, shape->width);
    }
}

static void place_start_and_ladders(struct rng *rng, const struct shape *shape,
                                    struct two_ladders *level)
{
    int64_t *ladders = level->ladders;
    do {
        level->start = rng_between(rng, 0, shape->width);
        ladders[0] = rng_between(rng, 0, shape->width);
        ladders[1] = rng_between(rng, 0, shape->width);
        if (shape->spread == AT_THE_ENDS) {
            ladders[0] = rng_one_in(rng, 2) ? ladders[0] % 3 : shape->width - ladders[0] % 3;
            ladders[1] = rng_one_in(rng, 2) ? ladders[1] % 3 : shape->width - ladders[1] % 3;
            level->start = pick_x(rng, shape, level, 0);
        }
    } while (ladders[0] >= ladders[1] || level->start == ladders[0] || level->start == ladders[1]);
}

/* Floor 0, the top floor and neighbouring floors are where mistakes are, so they come up often. */
static int64_t pick_floor(struct rng *rng, const struct shape *shape, int64_t previous)
{
    int64_t kind = rng_between(rng, 0, shape->max_coins + 2);
    if (kind == 0)
        return shape->height;
    if (kind % 3 == 1 && previous < shape->height)
        return previous + 1;
    return rng_between(rng, 1, shape->height);
}

static void shuffle(struct rng *rng, struct two_ladders *level)
{
    for (size_t i = 1; i < level->count; i++) {
        int64_t other = rng_between(rng, 0, (int64_t)i);
        struct two_ladders_coin coin = level->coins[i];
        level->coins[i] = level->coins[other];
        level->coins[other] = coin;
    }
}

static void generate(struct rng *rng, struct shape shape, struct builtin_input *ret_input)
{
    struct two_ladders level = {0};
    place_start_and_ladders(rng, &shape, &level);
    size_t count = (size_t)rng_between(rng, shape.min_coins, shape.max_coins);
    int64_t y = rng_one_in(rng, 2) ? 0 : pick_floor(rng, &shape, 0);
    for (; level.count < count; y = pick_floor(rng, &shape, y)) {
        int64_t side = rng_between(rng, 0, 1);
        int64_t tries = rng_between(rng, 1, shape.coins_per_floor);
        for (; tries > 0 && level.count < count; tries--) {
            struct two_ladders_coin coin = {pick_x(rng, &shape, &level, side), y};
            if (!two_ladders_is_taken(&level, level.count, coin))
                level.coins[level.count++] = coin;
        }
    }
    shuffle(rng, &level);
    two_ladders_write(&level, ret_input);
}

static enum spread any_spread(struct rng *rng)
{
    return (enum spread)rng_between(rng, ANYWHERE, BY_LADDER);
}

static void generate_tiny(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){1, 4, 2, 9, 4, ANYWHERE}, ret_input);
}

static void generate_small(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){3, 10, 3, 40, 12, any_spread(rng)}, ret_input);
}

/* Few coins, and numbers that overflow 32 bits. */
static void generate_sparse(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){1, 6, 3, MAX, MAX, any_spread(rng)}, ret_input);
}

static void generate_medium(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){15, 60, 4, 1000, 200, any_spread(rng)}, ret_input);
}

static void generate_crowded(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){MAX_COINS, MAX_COINS, 40, MAX, 6, ANYWHERE}, ret_input);
}

static void generate_edge(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){1, MAX_COINS, 3, MAX, MAX, AT_THE_ENDS}, ret_input);
}

static void generate_large(struct rng *rng, struct builtin_input *ret_input)
{
    int64_t per_floor = rng_between(rng, 1, 4);
    generate(rng, (struct shape){MAX_COINS, MAX_COINS, per_floor, MAX, MAX, any_spread(rng)},
             ret_input);
}

static void generate_tall(struct rng *rng, struct builtin_input *ret_input)
{
    generate(rng, (struct shape){MAX_COINS, MAX_COINS, 1, MAX, MAX, FAR_AWAY}, ret_input);
}

const struct builtin_generator two_ladders_generators[] = {
    {"tiny", generate_tiny},     {"small", generate_small},     {"sparse", generate_sparse},
    {"medium", generate_medium}, {"crowded", generate_crowded}, {"edge", generate_edge},
    {"large", generate_large},   {"tall", generate_tall},       {NULL, NULL},
};
