/* Steps back only before its first doubling, so it never overshoots. Fails on 4 7. */
#include <stdio.h>

static int best[100001];

static void trace(int n, int x)
{
    if (x < n)
        trace(n, x + 1);
    else if (x > n)
        trace(n, best[x - 1] < best[x] ? x - 1 : x / 2);
    printf("%d ", x);
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    for (int x = 0; x <= k; x++) {
        best[x] = x <= n ? n - x : best[x - 1] + 1;
        if (x > n && x % 2 == 0 && best[x / 2] + 1 < best[x])
            best[x] = best[x / 2] + 1;
    }
    printf("%d\n", best[k]);
    trace(n, k);
    return 0;
}
