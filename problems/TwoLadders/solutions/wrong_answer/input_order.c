/* Assumes that the coins come floor by floor, from the bottom up. */
#include <stdio.h>
#include <stdlib.h>

struct stop {
    long x, time;
};

static struct stop go(const struct stop from[2], long x, long extra)
{
    long a = from[0].time + labs(from[0].x - x), b = from[1].time + labs(from[1].x - x);
    return (struct stop){x, (a < b ? a : b) + extra};
}

int main(void)
{
    long sx, lx1, lx2, X[100] = {0}, Y[100] = {0}, floor = 0;
    int n;
    if (scanf("%ld %ld %ld %d", &sx, &lx1, &lx2, &n) != 4)
        return 1;
    for (int i = 0; scanf("%ld", i < n ? X + i : Y + (i - n) % n) == 1;)
        i++;

    struct stop ends[2] = {{sx, 0}, {sx, 0}};
    for (int i = 0; i < n;) {
        long lo = X[i], hi = X[i], climb = labs(Y[i] - floor);
        for (floor = Y[i]; i < n && Y[i] == floor; i++) {
            lo = X[i] < lo ? X[i] : lo;
            hi = X[i] > hi ? X[i] : hi;
        }
        struct stop in[2] = {climb ? go(ends, lx1, climb) : ends[0],
                             climb ? go(ends, lx2, climb) : ends[1]};
        ends[0] = (struct stop){lo, go(in, hi, hi - lo).time};
        ends[1] = (struct stop){hi, go(in, lo, hi - lo).time};
    }
    printf("%ld\n", ends[ends[1].time < ends[0].time].time);
    return 0;
}
