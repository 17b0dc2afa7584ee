/* Computes in float, which holds only seven digits. */
#include <stdio.h>

static float v[204];

static float gap(float a, float b)
{
    return a > b ? a - b : b - a;
}

static float arrive(const float place[2], const float time[2], float x)
{
    float first = time[0] + gap(place[0], x), second = time[1] + gap(place[1], x);
    return first < second ? first : second;
}

int main(void)
{
    int read = 0;
    while (read < 204 && scanf("%f", &v[read]) == 1)
        read++;
    int n = (int)v[3];
    float ends[2] = {v[0], v[0]}, times[2] = {0, 0}, cleared = -1;
    for (;;) {
        float y = 2e9f, l = 0, r = 0;
        for (const float *x = v + 4; x < v + 4 + n; x++) {
            if (x[n] > cleared && x[n] < y) {
                y = x[n];
                l = r = *x;
            } else if (x[n] == y) {
                l = *x < l ? *x : l;
                r = *x > r ? *x : r;
            }
        }
        if (y == 2e9f)
            break;
        const float *in = y > 0 ? v + 1 : ends;
        float at_entry[2] = {arrive(ends, times, in[0]), arrive(ends, times, in[1])};
        times[0] = arrive(in, at_entry, r) + r - l;
        times[1] = arrive(in, at_entry, l) + r - l;
        ends[0] = l;
        ends[1] = r;
        cleared = y;
    }
    printf("%.0f\n", cleared + (times[0] < times[1] ? times[0] : times[1]));
    return 0;
}
