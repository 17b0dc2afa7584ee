/* The least time to clear the floors up to a coin's own and stop at it. It ignores that only the
 * outermost coins matter, and tries every pair of a last coin and a next first coin. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static int sx, lx1, lx2, n, point[2][101];
static long long known[101];

static long long travel(int from, int to)
{
    long long a = point[0][from], b = point[0][to];
    long long first = llabs(a - lx1) + llabs(lx1 - b), second = llabs(a - lx2) + llabs(lx2 - b);
    return point[1][from] == point[1][to] ? llabs(a - b) : first < second ? first : second;
}

/* Point n is the start. */
static long long finish_at(int last)
{
    if (last == n || known[last])
        return known[last];
    int floor = point[1][last], below = -1, left = last, right = last;
    for (int i = 0; i < n; i++) {
        if (point[1][i] < floor && point[1][i] > below)
            below = point[1][i];
        if (point[1][i] == floor) {
            left = point[0][i] < point[0][left] ? i : left;
            right = point[0][i] > point[0][right] ? i : right;
        }
    }
    known[last] = LLONG_MAX;
    for (int i = 0; i <= n; i++) {
        if (i < n ? point[1][i] != below : below >= 0)
            continue;
        long long one = travel(i, left) + travel(right, last);
        long long other = travel(i, right) + travel(left, last);
        long long time = finish_at(i) + travel(left, right) + (one < other ? one : other);
        known[last] = time < known[last] ? time : known[last];
    }
    return known[last];
}

int main(void)
{
    int top = 0;
    if (scanf("%d %d %d %d", &sx, &lx1, &lx2, &n) != 4)
        return 1;
    for (int i = 0; i < 2 * n; i++)
        if (scanf("%d", &point[i / n][i % n]) != 1)
            return 1;
    point[0][n] = sx;
    for (int i = 0; i < n; i++)
        if (point[1][i] > point[1][top] ||
            (point[1][i] == point[1][top] && finish_at(i) < finish_at(top)))
            top = i;
    printf("%lld", finish_at(top) + point[1][top]);
    return 0;
}
