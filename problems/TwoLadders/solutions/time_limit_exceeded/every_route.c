/* Tries both ladders and both directions on every floor, and remembers nothing. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static long word[204], shortest = LONG_MAX;

static void explore(long x, long cleared, long walked)
{
    const long *coin_x = word + 4, *coin_y = coin_x + word[3];
    long floor = LONG_MAX, leftmost = LONG_MAX, rightmost = 0;
    for (long i = 0; i < word[3]; i++)
        if (coin_y[i] > cleared && coin_y[i] < floor)
            floor = coin_y[i];
    if (floor == LONG_MAX) {
        shortest = walked + cleared < shortest ? walked + cleared : shortest;
        return;
    }
    for (long i = 0; i < word[3]; i++) {
        leftmost = coin_y[i] == floor && coin_x[i] < leftmost ? coin_x[i] : leftmost;
        rightmost = coin_y[i] == floor && coin_x[i] > rightmost ? coin_x[i] : rightmost;
    }
    for (int ladder = 1; ladder <= 2; ladder++) {
        long entry = floor > 0 ? word[ladder] : x;
        long so_far = walked + labs(x - entry) + rightmost - leftmost;
        explore(rightmost, floor, so_far + labs(entry - leftmost));
        if (leftmost < rightmost)
            explore(leftmost, floor, so_far + labs(entry - rightmost));
    }
}

int main(void)
{
    int words = 0;
    while (words < 204 && scanf("%ld", word + words) == 1)
        words++;
    explore(word[0], -1, 0);
    printf("%ld\n", shortest);
    return 0;
}
