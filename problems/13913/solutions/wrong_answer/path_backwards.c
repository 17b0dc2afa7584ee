/* Prints the path while it follows the links, so from K to N. Fails on 0 1. */
#include <stdio.h>

static int level[100001], line[100001], source[100001];

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    level[line[0] = n] = 1;
    for (int taken = 0, put = 1; level[k] == 0; taken++) {
        const int x = line[taken], steps[] = {1, -1, x};
        for (const int *step = steps; step < steps + 3; step++) {
            if (x + *step >= 0 && x + *step <= 100000 && level[x + *step] == 0) {
                level[x + *step] = level[x] + 1;
                source[line[put++] = x + *step] = x;
            }
        }
    }
    printf("%d\n%d", level[k] - 1, k);
    while (k != n)
        printf(" %d", k = source[k]);
    return 0;
}
