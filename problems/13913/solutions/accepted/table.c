/* Fills a table from left to right. Among equal ways it takes the one that steps back. */
#include <stdio.h>

static int cost[100002], previous[100002], path[100002];

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;

    for (int x = 0; x <= n; x++) {
        cost[x] = n - x;
        previous[x] = x + 1;
    }
    for (int x = n + 1; x <= k + 1; x++) {
        cost[x] = cost[x - 1] + 1;
        previous[x] = x - 1;
        if (x > 1 && cost[(x + 1) / 2] + 1 + x % 2 <= cost[x]) {
            cost[x] = cost[(x + 1) / 2] + 1 + x % 2;
            previous[x] = x % 2 ? x + 1 : x / 2;
        }
    }

    for (int i = cost[k], x = k; i >= 0; i--, x = previous[x])
        path[i] = x;
    printf("%d", cost[k]);
    for (int i = 0; i <= cost[k]; i++)
        printf("\n%d", path[i]);
    return 0;
}
