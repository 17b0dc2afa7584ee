/* Lets the seeker halve an even position too. Fails on 4 2. */
#include <stdio.h>

static int fifo[100001], toward[100001], away[100001];

int main(void)
{
    int start, size = 1;
    if (scanf("%d %d", &start, &fifo[0]) != 2)
        return 1;
    away[fifo[0]] = 1;
    for (int i = 0; !away[start]; i++) {
        int here = fifo[i], near[] = {here - 1, here + 1, here % 2 ? -1 : here / 2, here * 2};
        for (int j = 0; j < 4; j++) {
            if (near[j] < 0 || near[j] > 100000 || away[near[j]])
                continue;
            away[fifo[size++] = near[j]] = away[here] + 1;
            toward[near[j]] = here;
        }
    }
    printf("%d\n", away[start] - 1);
    for (int left = away[start]; left > 0; left--, start = toward[start])
        printf("%d ", start);
    return 0;
}
