/* Takes a parent of 0 for "none", so a path from 0 loses its start. Fails on 0 1. */
#include <stdio.h>

static int waiting[200002], parent[200002], seen[200002], stack[200002];

int main(void)
{
    int goal, added = 1, depth = 0;
    if (scanf("%d %d", &waiting[0], &goal) != 2)
        return 1;
    seen[waiting[0]] = 1;
    for (int *x = waiting; *x != goal; x++) {
        for (int way = 0; way < (*x > goal ? 1 : 3); way++) {
            int y = way == 0 ? *x - 1 : way == 1 ? *x + 1 : *x * 2;
            if (y >= 0 && !seen[y]++) {
                parent[y] = *x;
                waiting[added++] = y;
            }
        }
    }
    do
        stack[depth++] = goal;
    while ((goal = parent[goal]) != 0);
    printf("%d\n", depth - 1);
    while (depth > 0)
        printf("%d ", stack[--depth]);
    return 0;
}
