/* A simpler level has fewer coins or, with as many, a smaller sum of coordinates.
 *
 * Each kind of change takes its share of the step numbers. It returns false, having taken them off
 * *step, if the step is beyond them. */
#include <string.h>

#include "checker/two_ladders.h"

enum {
    MAX_VALUES = 3 + TWO_LADDERS_MAX_COINS
};

/* The coordinates of a level in one direction. */
struct axis {
    int64_t *values[MAX_VALUES];
    size_t count;
};

static struct axis axis_of(struct two_ladders *level, bool vertical)
{
    struct axis axis = {{&level->start, &level->ladders[0], &level->ladders[1]}, vertical ? 0 : 3};
    for (size_t i = 0; i < level->count; i++)
        axis.values[axis.count++] = vertical ? &level->coins[i].y : &level->coins[i].x;
    return axis;
}

static bool is_among(size_t *step, size_t count)
{
    if (*step < count)
        return true;
    *step -= count;
    return false;
}

static bool remove_coins(struct two_ladders *level, size_t *step)
{
    for (size_t run = level->count / 2; run > 0; run /= 2) {
        if (is_among(step, level->count / run)) {
            struct two_ladders_coin *first = level->coins + *step * run;
            level->count -= run;
            memmove(first, first + run, (level->count - *step * run) * sizeof *first);
            return true;
        }
    }
    return false;
}

/* The greatest coordinate below this one, or -1. */
static int64_t next_below(const struct axis *axis, int64_t value)
{
    int64_t below = -1;
    for (size_t i = 0; i < axis->count; i++)
        if (*axis->values[i]<value && * axis->values[i]> below)
            below = *axis->values[i];
    return below;
}

static void lower_from(const struct axis *axis, int64_t value, int64_t by)
{
    for (size_t i = 0; i < axis->count; i++)
        if (*axis->values[i] >= value)
            *axis->values[i] -= by;
}

/* Closes every gap, and keeps the order. Floor 0 stays as empty as it was. */
static void pack(const struct axis *axis, bool vertical)
{
    for (int64_t value = next_below(axis, INT64_MAX); value > 0;) {
        int64_t below = next_below(axis, value);
        lower_from(axis, value, value - below - (below < 0 && vertical ? 2 : 1));
        value = below;
    }
}

static bool scale_down(const struct axis *axis, bool vertical, size_t *step)
{
    static const int64_t divisors[] = {10000000, 10000, 100, 10, 2};
    if (is_among(step, 1)) {
        pack(axis, vertical);
        return true;
    }
    if (!is_among(step, sizeof divisors / sizeof *divisors))
        return false;
    for (size_t i = 0; i < axis->count; i++)
        *axis->values[i] /= divisors[*step];
    return true;
}

/* Rounds off all but the first digit, for failures that need large numbers. */
static int64_t round_down(int64_t value)
{
    int64_t unit = 1;
    while (value / unit >= 10)
        unit *= 10;
    return value / unit * unit;
}

static bool lower_one(const struct axis *axis, size_t *step)
{
    enum {
        WAYS = 7
    };
    if (!is_among(step, WAYS * axis->count))
        return false;
    int64_t *value = axis->values[*step % axis->count];
    int64_t gap = *value - next_below(axis, *value) - 1;
    size_t way = *step / axis->count;
    if (way < 2)
        lower_from(axis, *value, way == 0 ? gap : (gap + 1) / 2);
    else
        *value = (int64_t[]){0, 1, round_down(*value), round_down(*value / 2),
                             *value <= 100 ? *value - 1 : round_down(*value - 1)}[way - 2];
    return true;
}

static bool change(struct two_ladders *level, size_t step)
{
    struct axis across = axis_of(level, false), up = axis_of(level, true);
    return remove_coins(level, &step) || scale_down(&up, true, &step) ||
           scale_down(&across, false, &step) || lower_one(&up, &step) || lower_one(&across, &step);
}

static int64_t coordinate_sum(const struct two_ladders *level)
{
    int64_t sum = level->start + level->ladders[0] + level->ladders[1];
    for (size_t i = 0; i < level->count; i++)
        sum += level->coins[i].x + level->coins[i].y;
    return sum;
}

bool two_ladders_shrink(struct span input, size_t *step, struct builtin_input *ret_input)
{
    struct two_ladders level;
    struct check_reason why;
    if (!two_ladders_read(input, &level, &why))
        return false;

    for (struct two_ladders next = level; change(&next, (*step)++); next = level) {
        if (next.count == level.count && coordinate_sum(&next) >= coordinate_sum(&level))
            continue;
        two_ladders_write(&next, ret_input);
        if (two_ladders_read((struct span){ret_input->data, ret_input->size}, &next, &why))
            return true;
    }
    return false;
}
