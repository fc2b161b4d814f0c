import java.util.*;

// Monitors exclude, re-enter and hand over, whether they are thin or inflated, while their objects move and die.
public class Monitors {
    static final class Counter {
        int count;

        synchronized void add(int depth) {
            if (depth == 0) count++;
            else add(depth - 1);
        }
    }

    interface Work {
        void run(int thread) throws InterruptedException;
    }

    static void onThreads(int count, Work work) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            threads.add(Thread.ofPlatform().start(() -> {
                try {
                    work.run(index);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }));
        }
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws Exception {
        Counter[] counters = new Counter[500];
        Arrays.setAll(counters, i -> new Counter());
        int[][] hashes = new int[4][counters.length];
        onThreads(4, thread -> {
            for (int i = 0; i < counters.length; i++) {
                for (int n = 0; n < 40; n++) counters[i].add(i % 50 == 0 ? 300 : n % 3);
                hashes[thread][i] = counters[i].hashCode();
                if (i % 100 == thread) System.gc();
            }
        });
        System.out.println(Arrays.stream(counters).allMatch(counter -> counter.count == 160));
        int[] last = Arrays.stream(counters).mapToInt(Object::hashCode).toArray();
        System.out.println(Arrays.stream(hashes).allMatch(seen -> Arrays.equals(seen, last)));

        Counter turn = new Counter();
        onThreads(3, thread -> {
            for (int i = 0; i < 500; i++) {
                synchronized (turn) {
                    synchronized (turn) {
                        while (turn.count % 3 != thread) turn.wait();
                    }
                    turn.count++;
                    turn.notifyAll();
                }
            }
        });
        System.out.println(turn.count + " " + Thread.holdsLock(turn));

        // The monitors of dead objects are used again, with nothing left over.
        Set<Integer> distinct = new HashSet<>();
        for (int i = 0; i < 5000; i++) {
            Object lock = new Object();
            synchronized (lock) {
                distinct.add(lock.hashCode());
            }
            if (i % 1000 == 0) System.gc();
        }
        System.out.println(distinct.size() > 4990);
        try {
            turn.notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println(e.getMessage());
        }
    }
}
//> true
//> true
//> 1500 false
//> true
//> current thread is not owner
