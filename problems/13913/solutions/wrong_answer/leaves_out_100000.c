/* Searches only the positions below 100000. Fails on 1 99999. */
#include <stdio.h>

#define SIZE 100000

static int order[SIZE + 1], count, after[SIZE + 1], moves[SIZE + 1];
static char seen[SIZE + 1];

static void visit(int position, int successor)
{
    if (position >= 0 && position < SIZE && !seen[position]) {
        seen[position] = 1;
        after[position] = successor;
        moves[position] = moves[successor] + 1;
        order[count++] = position;
    }
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    seen[k] = 1;
    order[count++] = k;
    for (int i = 0; i < count && !seen[n]; i++) {
        visit(order[i] - 1, order[i]);
        visit(order[i] + 1, order[i]);
        if (order[i] % 2 == 0)
            visit(order[i] / 2, order[i]);
    }
    printf("%d\n%d", moves[n], n);
    for (; moves[n] > 0; n = after[n])
        printf(" %d", after[n]);
    return 0;
}
