/* Leaves each floor by the ladder that is quicker to get to, whatever lies above. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    long place, exits[2], count, across[100], up[100], seconds = 0;
    if (scanf("%ld %ld %ld %ld", &place, exits, exits + 1, &count) != 4)
        return 1;
    for (long i = 0; i < 2 * count; i++)
        if (scanf("%ld", (i < count ? across : up) + i % count) != 1)
            return 1;

    for (long floor = 0, following = 0; following != LONG_MAX; floor = following) {
        long west = LONG_MAX, east = -1, quickest = LONG_MAX, from = place;
        following = LONG_MAX;
        for (long i = count - 1; i >= 0; i--) {
            following = up[i] > floor && up[i] < following ? up[i] : following;
            west = up[i] == floor && across[i] < west ? across[i] : west;
            east = up[i] == floor && across[i] > east ? across[i] : east;
        }
        if (east < 0)
            west = east = from;
        for (int plan = 0; plan < 4; plan++) {
            long last = plan % 2 ? west : east, time = labs(from - (west + east - last));
            time += east - west + (following == LONG_MAX ? floor : labs(last - exits[plan / 2]));
            if (time < quickest) {
                quickest = time;
                place = exits[plan / 2];
            }
        }
        seconds += quickest;
    }
    printf("%ld\n", seconds);
    return 0;
}
