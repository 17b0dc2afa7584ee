/* Guards the doubling with x < 50000, one too few. Fails on 50000 100000. */
#include <stdio.h>

static struct node {
    int position, moves, parent;
} nodes[100001];
static char known[100001];
static int total;

static void add(int position, int parent)
{
    if (!known[position])
        nodes[total++] = (struct node){position, nodes[parent].moves + 1, parent};
    known[position] = 1;
}

static void unwind(int node)
{
    if (node > 0)
        unwind(nodes[node].parent);
    printf("%d ", nodes[node].position);
}

int main(void)
{
    int x, goal, node = 0;
    if (scanf("%d %d", &x, &goal) != 2)
        return 1;
    nodes[0].moves = -1;
    for (add(x, 0); x != goal; x = nodes[++node].position) {
        if (x < 50000)
            add(2 * x, node);
        if (x > 0)
            add(x - 1, node);
        if (x < 100000)
            add(x + 1, node);
    }
    printf("%d\n", nodes[node].moves);
    unwind(node);
    return 0;
}
