/* Doubles while that brings it closer to K, and walks the rest. Fails on 5 17. */
#include <stdio.h>
#include <stdlib.h>

static int next(int at, int k)
{
    if (abs(2 * at - k) < abs(at - k))
        return 2 * at;
    return at < k ? at + 1 : at - 1;
}

int main(void)
{
    int n, k, moves = 0;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    for (int at = n; at != k; at = next(at, k))
        moves++;
    printf("%d\n", moves);
    for (int at = n; at != k; at = next(at, k))
        printf("%d ", at);
    printf("%d\n", k);
    return 0;
}
