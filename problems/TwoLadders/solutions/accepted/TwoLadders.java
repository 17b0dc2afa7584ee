import java.util.Arrays;

/** The class form. Sorts the coins, so that a floor's outermost ones are its first and last. */
public class TwoLadders {
    private long[] places;
    private long[] costs = {0, 0};

    private long costTo(long x) {
        return Math.min(costs[0] + Math.abs(places[0] - x), costs[1] + Math.abs(places[1] - x));
    }

    public long minSteps(int sx, int lx1, int lx2, int[] X, int[] Y) {
        long[] coins = new long[X.length];
        for (int i = 0; i < X.length; i++) {
            coins[i] = (long) Y[i] << 32 | X[i];
        }
        Arrays.sort(coins);

        places = new long[] {sx, sx};
        long floor = 0;
        for (int first = 0, last = 0; first < coins.length; first = ++last) {
            floor = coins[first] >> 32;
            while (last + 1 < coins.length && coins[last + 1] >> 32 == floor) {
                last++;
            }
            if (floor > 0) {
                costs = new long[] {costTo(lx1), costTo(lx2)};
                places = new long[] {lx1, lx2};
            }
            long left = (int) coins[first];
            long right = (int) coins[last];
            costs = new long[] {costTo(right) + right - left, costTo(left) + right - left};
            places = new long[] {left, right};
        }
        return floor + Math.min(costs[0], costs[1]);
    }
}
