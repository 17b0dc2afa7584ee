import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.StringTokenizer;

/** Breadth-first search that doubles first, and builds the path by recursion. */
public class Main {
    static final int MAX = 100000;
    static final int[] parent = new int[MAX + 1];
    static final StringBuilder path = new StringBuilder();

    static int appendPath(int position) {
        int moves = parent[position] == position ? 0 : appendPath(parent[position]) + 1;
        path.append(position).append(' ');
        return moves;
    }

    public static void main(String[] args) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        StringTokenizer line = new StringTokenizer(in.readLine());
        int from = Integer.parseInt(line.nextToken());
        int to = Integer.parseInt(line.nextToken());

        int[] queue = new int[MAX + 1];
        Arrays.fill(parent, -1);
        parent[from] = queue[0] = from;
        for (int head = 0, tail = 1; parent[to] < 0; head++) {
            int at = queue[head];
            for (int next : new int[] {2 * at, at + 1, at - 1}) {
                if (next >= 0 && next <= MAX && parent[next] < 0) {
                    parent[next] = at;
                    queue[tail++] = next;
                }
            }
        }
        System.out.println(appendPath(to));
        System.out.println(path);
    }
}
