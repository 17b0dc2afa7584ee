/* Marks a position as it leaves the queue, so a later and longer way can replace its link. The
 * count is right and the path is not. Fails on 5 17. */
#include <stdio.h>

static int position[300004], seconds[300004], previous[100001];
static char done[100001];

static void retrace(int x, int n)
{
    if (x != n)
        retrace(previous[x], n);
    printf("%d ", x);
}

int main(void)
{
    int k, first = 0, last = 0;
    if (scanf("%d %d", &position[0], &k) != 2)
        return 1;
    for (; position[first] != k; first++) {
        int x = position[first], targets[] = {x - 1, x + 1, x + x};
        if (done[x])
            continue;
        done[x] = 1;
        for (int i = 0; i < 3; i++) {
            if (targets[i] >= 0 && targets[i] <= 100000 && !done[targets[i]]) {
                previous[position[++last] = targets[i]] = x;
                seconds[last] = seconds[first] + 1;
            }
        }
    }
    printf("%d\n", seconds[first]);
    retrace(k, position[0]);
    return 0;
}
