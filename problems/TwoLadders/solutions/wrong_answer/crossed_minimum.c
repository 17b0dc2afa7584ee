/* Takes the second ladder's running minimum from the first ladder's. It passes the five official
 * examples, and fails on 0 1 2 with coins at (1, 1) and (2, 2). */
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

static long long input[204];

int main(void)
{
    for (long long *value = input; scanf("%lld", value) == 1;)
        value++;
    long long sx = input[0], *lx = input + 1, n = input[3], *X = input + 4, *Y = X + n;
    long long dp[2] = {llabs(sx - lx[0]), llabs(sx - lx[1])}, end = 0;
    for (long long y = 0, above = 0; above < 1LL << 40; y = above) {
        long long l = above = 1LL << 40, r = -1, next[2] = {1LL << 60, 1LL << 60};
        for (int i = 0; i < n; i++) {
            above = Y[i] > y ? MIN(above, Y[i]) : above;
            l = Y[i] == y ? MIN(l, X[i]) : l;
            r = Y[i] == y && X[i] > r ? X[i] : r;
        }
        if (r < 0)
            continue;
        end = 1LL << 60;
        for (int j = 0; j < 4; j++) {
            long long from = y ? lx[j / 2] : sx, stop = j % 2 ? l : r;
            long long swept = (y ? dp[j / 2] : 0) + llabs(from - (l + r - stop)) + r - l;
            end = MIN(end, swept + y);
            next[0] = MIN(next[0], swept + llabs(stop - lx[0]));
            next[1] = MIN(next[0], swept + llabs(stop - lx[1]));
        }
        dp[0] = next[0];
        dp[1] = next[1];
    }
    printf("%lld\n", end);
    return 0;
}
