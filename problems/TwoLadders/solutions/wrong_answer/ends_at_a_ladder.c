/* Treats the top floor like the others, and walks back to a ladder after the last coin. */
#include <stdio.h>
#include <stdlib.h>

static struct {
    long x, y;
} coin[100];
static long ladders[2], total;

static long best_of(long a, long b)
{
    return a < b ? a : b;
}

static long pass(long y, long in, long out)
{
    long a = in, b = in;
    for (long i = 0, found = 0; i < total; i++) {
        if (coin[i].y == y) {
            a = found ? best_of(a, coin[i].x) : coin[i].x;
            b = found++ ? -best_of(-b, -coin[i].x) : coin[i].x;
        }
    }
    return b - a + best_of(labs(in - a) + labs(b - out), labs(in - b) + labs(a - out));
}

int main(void)
{
    long sx, y = 0;
    if (scanf("%ld %ld %ld %ld", &sx, ladders, ladders + 1, &total) != 4)
        return 1;
    for (long i = 0; i < 2 * total; i++)
        if (scanf("%ld", i < total ? &coin[i].x : &coin[i - total].y) != 1)
            return 1;

    long p = pass(0, sx, ladders[0]), q = pass(0, sx, ladders[1]);
    for (;;) {
        long higher = 1L << 40;
        for (long i = 0; i < total; i++)
            higher = coin[i].y > y ? best_of(higher, coin[i].y) : higher;
        if (higher == 1L << 40)
            break;
        y = higher;
        long change = pass(y, ladders[0], ladders[1]), old_p = p;
        p = best_of(p + pass(y, ladders[0], ladders[0]), q + change);
        q = best_of(q + pass(y, ladders[1], ladders[1]), old_p + change);
    }
    printf("%ld\n", best_of(p, q) + y);
    return 0;
}
