/* Assumes that, with K ahead, the positions behind N are of no use. Fails on 5 8. */
#include <stdio.h>

#define FAR 1000000

static int n, k;

static int cost(int x)
{
    if (x <= n || x == 1)
        return x >= n ? x - n : k < n ? n - x : FAR;
    int a = x % 2 ? cost(x - 1) + 1 : x - n;
    int b = cost(x % 2 ? x + 1 : x / 2) + 1;
    return a < b ? a : b;
}

static void show(int x, int left)
{
    if (left > 0 && x - n == left)
        show(x - 1, left - 1);
    else if (left > 0)
        show(x > n && x % 2 == 0 ? x / 2 : cost(x + 1) < left ? x + 1 : x - 1, left - 1);
    printf("%d ", x);
}

int main(void)
{
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    printf("%d\n", cost(k));
    show(k, cost(k));
    return 0;
}
