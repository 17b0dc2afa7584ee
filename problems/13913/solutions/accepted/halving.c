/* Works back from K: an even position is either walked to or reached by doubling. */
#include <stdio.h>

static int from;

static int moves_to(int to)
{
    if (to <= from)
        return from - to;
    if (to == 1)
        return 1;
    int first = to % 2 ? 1 + moves_to(to + 1) : 1 + moves_to(to / 2);
    int second = to % 2 ? 1 + moves_to(to - 1) : to - from;
    return first < second ? first : second;
}

int main(void)
{
    static int path[100001];
    int at;
    if (scanf("%d %d", &from, &at) != 2)
        return 1;

    int moves = moves_to(at);
    for (int left = moves; left >= 0; left--) {
        path[left] = at;
        if (at > from && at - from == left)
            at--;
        else if (at > from && at % 2 == 0)
            at /= 2;
        else
            at += moves_to(at + 1) < left ? 1 : -1;
    }
    printf("%d\n", moves);
    for (int i = 0; i <= moves; i++)
        printf("%d%c", path[i], i < moves ? ' ' : '\n');
    return 0;
}
