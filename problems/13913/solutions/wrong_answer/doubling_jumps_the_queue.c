/* Puts a doubling at the front of the queue, as if it were free. Fails on 5 7. */
#include <stdio.h>

#define MAX 100000

static int deque[2 * MAX + 3], front = MAX + 1, back = MAX + 1;
static int length[MAX + 1], came_from[MAX + 1], path[MAX + 2];

static int reach(int next, int at)
{
    if (next < 0 || next > MAX || length[next])
        return 0;
    length[next] = length[at] + 1;
    came_from[next] = at;
    return 1;
}

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    length[n] = 1;
    for (int at = n; at != k; at = deque[front++]) {
        if (reach(2 * at, at))
            deque[--front] = 2 * at;
        if (reach(at - 1, at))
            deque[back++] = at - 1;
        if (reach(at + 1, at))
            deque[back++] = at + 1;
    }
    for (int i = length[k], at = k; i > 0; i--, at = came_from[at])
        path[i] = at;
    printf("%d\n", length[k] - 1);
    for (int i = 1; i <= length[k]; i++)
        printf("%d ", path[i]);
    return 0;
}
