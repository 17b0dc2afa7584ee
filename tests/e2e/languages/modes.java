import java.io.FileInputStream;
import java.util.Scanner;
import java.util.concurrent.atomic.AtomicLong;

public class Main {
    static long descend(long depth) {
        return depth == 0 ? 0 : descend(depth - 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        Scanner in = new Scanner(new FileInputStream("/dev/stdin"));
        String mode = in.next();
        int n = in.nextInt();
        AtomicLong result = new AtomicLong();
        switch (mode) {
            case "recurse" -> result.set(descend(n));
            case "threads" -> {
                for (int i = 0; i < n; i++) {
                    Thread thread = new Thread(result::incrementAndGet);
                    thread.start();
                    thread.join();
                }
            }
            // In a thread, whose uncaught error would leave the exit status 0.
            case "allocate" -> {
                Thread thread = new Thread(() -> result.set(new long[n << 17].length >> 17));
                thread.start();
                thread.join();
            }
            default -> throw new IllegalStateException("on purpose");
        }
        System.out.println(result);
    }
}
