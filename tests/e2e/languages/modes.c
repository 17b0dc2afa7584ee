/* Each modes.* reads a word and a number from /dev/stdin, does that much of it, and prints it. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long descend(long depth)
{
    volatile long frame[4] = {1};
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static void *count(void *cell)
{
    *(long *)cell = 1;
    return NULL;
}

int main(void)
{
    char mode[16];
    long n, result = 0, cells[16];
    if (fscanf(fopen("/dev/stdin", "r"), "%15s %ld", mode, &n) != 2 || strcmp(mode, "crash") == 0)
        abort();
    if (strcmp(mode, "recurse") == 0)
        result = descend(n);
    if (strcmp(mode, "threads") == 0) {
        pthread_t threads[16];
        for (long i = 0; i < n; i++)
            pthread_create(&threads[i], NULL, count, &cells[i]);
        for (long i = 0; i < n; i++)
            result += pthread_join(threads[i], NULL) == 0 ? cells[i] : 0;
    }
    if (strcmp(mode, "allocate") == 0)
        for (; result < n; result++) {
            char *volatile block = malloc(1 << 20);
            memset(block, 1, 1 << 20);
        }
    printf("%ld\n", result);
}
