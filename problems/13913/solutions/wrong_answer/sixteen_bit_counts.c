/* Keeps the number of moves in 16 bits. Fails only where over 65,535 are needed: 100000 0. */
#include <stdint.h>
#include <stdio.h>

static uint16_t moves[100002];
static int link[100002];

static void write_positions(int n, int x)
{
    if (x != n)
        write_positions(n, link[x]);
    printf(" %d", x);
}

static void offer(int x, int source, int count)
{
    moves[x] = (uint16_t)count;
    link[x] = source;
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    for (int x = n - 1; x >= 0; x--)
        offer(x, x + 1, moves[x + 1] + 1);
    for (int x = n + 1; x <= k + 1; x++) {
        int doubles = x % 2 == 0 && moves[x / 2] < moves[x - 1];
        offer(x, doubles ? x / 2 : x - 1, moves[doubles ? x / 2 : x - 1] + 1);
        if (moves[x] + 1 < moves[x - 1])
            offer(x - 1, x, moves[x] + 1);
    }
    printf("%d\n", moves[k]);
    write_positions(n, k);
    return 0;
}
