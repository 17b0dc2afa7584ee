/* Always goes for the nearest coin of the lowest floor that has any left. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    long long x, y = 0, a, b, total = 0, coin[200] = {0};
    int n, taken[100] = {0};
    if (scanf("%lld %lld %lld %d", &x, &a, &b, &n) != 4)
        return 1;
    for (int i = 0; scanf("%lld", &coin[i]) == 1 && i < 199;)
        i++;

    for (int round = 0; round < n; round++) {
        int pick = -1;
        long long pick_walk = 0;
        for (int i = 0; i < n; i++) {
            long long by_a = llabs(x - a) + llabs(a - coin[i]);
            long long by_b = llabs(x - b) + llabs(b - coin[i]);
            long long walk = coin[n + i] == y ? llabs(x - coin[i]) : by_a < by_b ? by_a : by_b;
            if (!taken[i] && (pick < 0 || coin[n + i] < coin[n + pick] ||
                              (coin[n + i] == coin[n + pick] && walk < pick_walk))) {
                pick = i;
                pick_walk = walk;
            }
        }
        taken[pick] = 1;
        total += pick_walk;
        x = coin[pick];
        y = coin[n + pick];
    }
    printf("%lld\n", total + y);
    return 0;
}
