import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How much faster two threads do independent, allocating work than one. */
public class TwoThreads {
    static final int JOBS = 2400;
    static volatile long sink;

    static long job(int seed) {
        Map<String, List<Integer>> index = new HashMap<>();
        for (int i = 0; i < 5000; i++) {
            index.computeIfAbsent("key" + (i * 31 + seed) % 700, key -> new ArrayList<>()).add(i);
        }
        return index.size();
    }

    static long nanos(int threads) throws InterruptedException {
        long start = System.nanoTime();
        List<Thread> workers = new ArrayList<>();
        for (int t = 0; t < threads; t++) {
            workers.add(Thread.ofPlatform().start(() -> {
                for (int seed = 0; seed < JOBS / threads; seed++) sink = job(seed);
            }));
        }
        for (Thread worker : workers) worker.join();
        return System.nanoTime() - start;
    }

    public static void main(String[] args) throws InterruptedException {
        long one = Long.MAX_VALUE, two = Long.MAX_VALUE;
        for (int round = 0; round < 6; round++) {
            one = Math.min(one, nanos(1));
            two = Math.min(two, nanos(2));
        }
        System.out.printf("one thread %d ms, two %d ms: %.2f times as fast%n", one / 1_000_000, two / 1_000_000, (double) one / two);
    }
}
