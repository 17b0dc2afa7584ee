/* Breadth-first search from N, which tries x - 1, x + 1 and 2x in that order. */
#include <stdio.h>

#define MAX 100000

static int queue[MAX + 1], parent[MAX + 1], visits[MAX + 1];

/* Up to 100,001 frames deep. */
static void print_path(int position)
{
    if (visits[position] > 1)
        print_path(parent[position]);
    printf("%d ", position);
}

int main(void)
{
    int from, to;
    if (scanf("%d %d", &from, &to) != 2)
        return 1;

    int head = 0, tail = 0;
    queue[tail++] = from;
    visits[from] = 1;
    while (!visits[to]) {
        int at = queue[head++];
        int moves[] = {at - 1, at + 1, 2 * at};
        for (int i = 0; i < 3; i++) {
            int next = moves[i];
            if (next < 0 || next > MAX || visits[next])
                continue;
            visits[next] = visits[at] + 1;
            parent[next] = at;
            queue[tail++] = next;
        }
    }
    printf("%d\n", visits[to] - 1);
    print_path(to);
    return 0;
}
