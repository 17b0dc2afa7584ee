/* Works back from K, and always rounds an odd position to a multiple of 4. Fails on 3 7. */
#include <stdio.h>

static void go_back(int n, int at, int moves)
{
    int rounded = at % 2 == 0 ? at : at % 4 == 3 ? at + 1 : at - 1;
    if (at == n)
        printf("%d\n", moves);
    else if (at < n)
        go_back(n, at + 1, moves + 1);
    else if (3 * rounded <= 4 * n + 4 || rounded <= 2)
        go_back(n, at - 1, moves + 1);
    else
        go_back(n, at % 2 ? rounded : at / 2, moves + 1);
    printf("%d ", at);
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    go_back(n, k, 0);
    return 0;
}
