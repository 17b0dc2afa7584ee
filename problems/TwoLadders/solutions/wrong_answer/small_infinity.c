/* Takes 100 coins times 10^9 for infinity, but a coin can cost twice that. Needs over 50 floors. */
#include <stdio.h>
#include <stdlib.h>

#define INFINITE 100000000000

static long data[204], memo[101][2];

/* The time from a ladder (or the start) on the floor of coin `on` (or floor 0). */
static long solve(long on, int side)
{
    const long n = data[3], *x = data + 4, *y = x + n;
    if (memo[on][side])
        return memo[on][side];
    long floor = on < n ? y[on] : 0, at = floor ? data[1 + side] : data[0];
    long ends[2] = {at, at}, up = -1, best = INFINITE;
    for (long i = 0, seen = 0; i < n; i++) {
        if (y[i] > floor && (up < 0 || y[i] < y[up]))
            up = i;
        if (y[i] != floor)
            continue;
        ends[0] = !seen || x[i] < ends[0] ? x[i] : ends[0];
        ends[1] = !seen++ || x[i] > ends[1] ? x[i] : ends[1];
    }
    for (int stop = 0; stop < 2; stop++) {
        for (int ladder = 0; ladder < 2; ladder++) {
            long time = labs(at - ends[!stop]) + ends[1] - ends[0];
            time += up < 0 ? floor : labs(ends[stop] - data[1 + ladder]) + solve(up, ladder);
            best = time < best ? time : best;
        }
    }
    return memo[on][side] = best;
}

int main(void)
{
    for (long *next = data; next < data + 204 && scanf("%ld", next) == 1;)
        next++;
    printf("%ld\n", solve(data[3], 0));
    return 0;
}
