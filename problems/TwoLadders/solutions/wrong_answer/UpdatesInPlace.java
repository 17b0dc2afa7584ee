import java.util.Scanner;
import java.util.TreeMap;
import java.util.TreeSet;

/** Works out the second ladder's time from the first ladder's new time, not its old one. */
public class UpdatesInPlace {
    static long cross(long from, TreeSet<Long> row, Long to) {
        long left = row.first();
        long right = row.last();
        return right - left + Math.min(
                Math.abs(from - left) + (to == null ? 0 : Math.abs(right - to)),
                Math.abs(from - right) + (to == null ? 0 : Math.abs(left - to)));
    }

    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        long sx = in.nextLong();
        long[] lx = {in.nextLong(), in.nextLong()};
        long[] xs = new long[in.nextInt()];
        for (int i = 0; i < xs.length; i++) {
            xs[i] = in.nextLong();
        }
        TreeMap<Long, TreeSet<Long>> rows = new TreeMap<>();
        for (long x : xs) {
            rows.computeIfAbsent(in.nextLong(), y -> new TreeSet<>()).add(x);
        }

        long[] time = {Math.abs(sx - lx[0]), Math.abs(sx - lx[1])};
        for (long y : rows.keySet()) {
            TreeSet<Long> row = rows.get(y);
            for (int i = 0; i < 2; i++) {
                Long to = y == rows.lastKey() ? null : Long.valueOf(lx[i]);
                time[i] = y == 0 ? cross(sx, row, to) : Math.min(
                        time[0] + cross(lx[0], row, to), time[1] + cross(lx[1], row, to));
            }
        }
        System.out.println(rows.lastKey() + Math.min(time[0], time[1]));
    }
}
