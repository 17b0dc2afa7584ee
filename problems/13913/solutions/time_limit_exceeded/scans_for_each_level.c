/* Has no queue: it scans every position once for each move. Fails on 100000 0. */
#include <stdio.h>

static int when[200001], whence[200001], trip[100002];

int main(void)
{
    int n, k;
    if (scanf("%d %d", &n, &k) != 2)
        return 1;
    int limit = 2 * (n > k ? n : k);
    when[n] = 1;
    for (int now = 1; !when[k]; now++) {
        for (int x = 0; x <= limit; x++) {
            int sources[] = {x + (x < limit), x - (x > 0), x % 2 ? x : x / 2};
            for (int i = 0; i < 3 && !when[x]; i++)
                if (when[sources[i]] == now)
                    when[x] = when[whence[x] = sources[i]] + 1;
        }
    }
    trip[when[k]] = k;
    for (int i = when[k]; i > 1; i--)
        trip[i - 1] = whence[trip[i]];
    for (int i = 0; i <= when[k]; i++)
        printf("%d\n", i ? trip[i] : when[k] - 1);
    return 0;
}
