/* Sweeps every floor from left to right. */
#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(void)
{
    long at, one, two, n, keys[100] = {0}, time = 0, height = 0;
    if (scanf("%ld %ld %ld %ld", &at, &one, &two, &n) != 4)
        return 1;
    for (long i = 0, value; scanf("%ld", &value) == 1; i++)
        keys[i % n] |= i < n ? value : value << 32;
    qsort(keys, (size_t)n, sizeof *keys, ascending);

    for (long i = 0; i < n; i++) {
        long x = keys[i] & 0xffffffff, y = keys[i] >> 32;
        long by_one = labs(at - one) + labs(one - x), by_two = labs(at - two) + labs(two - x);
        time += y == height ? labs(at - x) : by_one < by_two ? by_one : by_two;
        at = x;
        height = y;
    }
    printf("%ld\n", time + height);
    return 0;
}
