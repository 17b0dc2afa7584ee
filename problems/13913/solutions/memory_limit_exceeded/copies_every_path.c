/* Gives each position a copy of the whole path to it. Fails on 100000 0. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *paths[100001], pending[100001], pending_count;
static size_t lengths[100001];

static void extend(const int *path, size_t length, int x)
{
    if (x < 0 || x > 100000 || paths[x])
        return;
    if (!(paths[x] = malloc((length + 1) * sizeof x)))
        abort();
    memcpy(paths[x], path, length * sizeof x);
    paths[x][length] = pending[pending_count++] = x;
    lengths[x] = length + 1;
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    extend(&n, 0, n);
    for (const int *x = pending; !paths[k]; x++) {
        extend(paths[*x], lengths[*x], *x - 1);
        extend(paths[*x], lengths[*x], *x + 1);
        extend(paths[*x], lengths[*x], *x * 2);
    }
    printf("%zu\n", lengths[k] - 1);
    for (size_t i = 0; i < lengths[k]; i++)
        printf("%d ", paths[k][i]);
    return 0;
}
