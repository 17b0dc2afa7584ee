/* Goes up the floors that have coins, with the least walking that ends at each ladder. */
#include <stdio.h>
#include <stdlib.h>

static long long least(long long a, long long b)
{
    return a < b ? a : b;
}

int main(void)
{
    long long start, ladder[2], x[100] = {0}, y[100] = {0};
    int n;
    if (scanf("%lld %lld %lld %d", &start, &ladder[0], &ladder[1], &n) != 4)
        return 1;
    for (int i = 0; i < 2 * n; i++)
        if (scanf("%lld", i < n ? &x[i] : &y[i - n]) != 1)
            return 1;

    long long cost[2] = {llabs(start - ladder[0]), llabs(start - ladder[1])}, answer = 0;
    for (long long done = -1;;) {
        long long floor = 2000000000, left = 2000000000, right = -1;
        for (int i = 0; i < n; i++)
            if (y[i] > done)
                floor = least(floor, y[i]);
        for (int i = 0; i < n; i++) {
            if (y[i] == floor) {
                left = least(left, x[i]);
                right = x[i] > right ? x[i] : right;
            }
        }
        if (right < 0)
            break;

        long long to_left = llabs(start - left), to_right = llabs(start - right);
        if (floor > 0) {
            to_left = least(cost[0] + llabs(ladder[0] - left), cost[1] + llabs(ladder[1] - left));
            to_right =
                least(cost[0] + llabs(ladder[0] - right), cost[1] + llabs(ladder[1] - right));
        }
        for (int i = 0; i < 2; i++)
            cost[i] = right - left +
                      least(to_left + llabs(right - ladder[i]), to_right + llabs(left - ladder[i]));
        answer = floor + right - left + least(to_left, to_right);
        done = floor;
    }
    printf("%lld\n", answer);
    return 0;
}
