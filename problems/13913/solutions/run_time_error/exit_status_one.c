/* Right output, but main passes on the search's "found", which is 1. Fails on 0 1. */
#include <stdio.h>

static int ring[100001], onward[100001], rank[100001];

static int search(int n, int k)
{
    rank[ring[0] = k] = 1;
    for (int out = 0, in = 1; out < in && n != k; out++) {
        for (int way = ring[out] % 2; way < 3; way++) {
            int x = way == 0 ? ring[out] / 2 : ring[out] + 2 * way - 3;
            if (x < 0 || x > 100000 || rank[x])
                continue;
            rank[x] = rank[onward[x] = ring[out]] + 1;
            if (x == n)
                return 1;
            ring[in++] = x;
        }
    }
    return 0;
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 2;
    int found = search(n, k);
    for (printf("%d\n", rank[n] - 1); n != k; n = onward[n])
        printf("%d ", n);
    printf("%d\n", k);
    return found;
}
