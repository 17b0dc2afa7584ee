/* Adds the time up in 32 bits. */
#include <stdio.h>
#include <stdlib.h>

static int lx[2], n, X[100], Y[100], top;

static unsigned smaller(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

int main(void)
{
    int end[2];
    if (scanf("%d %d %d %d", &end[0], &lx[0], &lx[1], &n) != 4)
        return 1;
    for (int i = 0; i < n && scanf("%d", &X[i]) == 1;)
        i++;
    for (int i = 0; i < n && scanf("%d", &Y[i]) == 1; i++)
        top = Y[i] > top ? Y[i] : top;

    unsigned time[2] = {0, 0};
    end[1] = end[0];
    for (int y = 0, next = top;; y = next, next = top) {
        int side[2] = {1000000000, -1};
        for (int i = 0; i < n; i++) {
            if (Y[i] > y && Y[i] < next)
                next = Y[i];
            if (Y[i] == y && X[i] < side[0])
                side[0] = X[i];
            if (Y[i] == y && X[i] > side[1])
                side[1] = X[i];
        }
        unsigned best[2] = {~0U, ~0U};
        for (int way = 0; way < 8; way++) {
            int from = end[way & 1], to = side[way >> 2], via = y ? lx[way >> 1 & 1] : from;
            unsigned walk = (unsigned)abs(from - via) + (unsigned)abs(via - to);
            best[way >> 2] = smaller(best[way >> 2], time[way & 1] + walk);
        }
        for (int i = 0; i < 2 && side[1] >= 0; i++) {
            time[i] = best[1 - i] + (unsigned)(side[1] - side[0]);
            end[i] = side[i];
        }
        if (y == top)
            break;
    }
    printf("%u\n", smaller(time[0], time[1]) + (unsigned)top);
    return 0;
}
