/* Picks the better ladder and never changes to the other. */
#include <stdio.h>
#include <stdlib.h>

static long numbers[204], *xs = numbers + 4, *ys;

/* The time to clear this floor and those above it, from x. */
static long clear(long floor, long x, long ladder)
{
    long low = -1, high = -1, next = -1;
    for (long i = 0; i < numbers[3]; i++) {
        if (ys[i] > floor && (next < 0 || ys[i] < next))
            next = ys[i];
        if (ys[i] == floor) {
            low = low < 0 || xs[i] < low ? xs[i] : low;
            high = xs[i] > high ? xs[i] : high;
        }
    }
    if (low < 0)
        low = high = x;
    long rightwards = labs(x - low) + (next < 0 ? 0 : labs(high - ladder));
    long leftwards = labs(x - high) + (next < 0 ? 0 : labs(low - ladder));
    return high - low + (rightwards < leftwards ? rightwards : leftwards) +
           (next < 0 ? floor : clear(next, ladder, ladder));
}

int main(void)
{
    for (int i = 0; i < 204 && scanf("%ld", &numbers[i]) == 1;)
        i++;
    ys = xs + numbers[3];
    long first = clear(0, numbers[0], numbers[1]), second = clear(0, numbers[0], numbers[2]);
    printf("%ld\n", first < second ? first : second);
    return 0;
}
