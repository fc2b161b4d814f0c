import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** Objects that have once needed a monitor, and are still alive, cost no memory outside the heap. */
public class IdleMonitors {
    static long residentKb() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmRSS"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    static void lockEach(int[][] objects, int count) {
        for (int i = 0; i < count; i++) {
            int[] object = objects[i];
            if (i % 3 == 0) {
                object[0] = object.hashCode();
            }
            synchronized (object) {
                if (i % 3 == 2) {
                    // An interrupted wait needs a monitor like any other, and takes no time.
                    Thread.currentThread().interrupt();
                    try {
                        object.wait();
                    } catch (InterruptedException expected) {
                        object.notify();
                    }
                }
                if (i % 3 != 0) {
                    object[0] = object.hashCode();
                }
            }
        }
    }

    /** Threads race to give the same few objects monitors and hash codes, and to take the monitors back. */
    static void contend() throws Exception {
        int[][] counters = new int[2000][2];
        AtomicInteger wrong = new AtomicInteger();
        Thread[] threads = new Thread[4];
        for (int t = 0; t < threads.length; t++) {
            threads[t] = Thread.ofPlatform().start(() -> {
                for (int step = 0; step < 100 * counters.length; step++) {
                    int[] counter = counters[step / 100];
                    int hash = step % 100 < 50 ? 0 : counter.hashCode();
                    synchronized (counter) {
                        counter[0]++;
                        if (step % 500 == 7) {
                            Thread.yield();
                        }
                        if (counter[1] == 0) {
                            counter[1] = hash;
                        }
                        if (hash != 0 && hash != counter[1] || !Thread.holdsLock(counter)) {
                            wrong.incrementAndGet();
                        }
                    }
                    if (Thread.holdsLock(counter)) {
                        wrong.incrementAndGet();
                    }
                }
            });
        }
        for (Thread thread : threads) {
            thread.join();
        }
        for (int[] counter : counters) {
            if (counter[0] != 400 || counter[1] != counter.hashCode()) {
                wrong.incrementAndGet();
            }
        }
        System.out.println(wrong + " wrong");
    }

    public static void main(String[] args) throws Exception {
        int[][] objects = new int[900_000][1];
        lockEach(objects, 30_000);
        long before = residentKb();
        lockEach(objects, objects.length);
        // A monitor for each would take 60 MB, and the heap can grow by no more than 20.
        System.out.println(residentKb() - before < 30_000);
        System.out.println(java.util.Arrays.stream(objects).allMatch(object -> object[0] == object.hashCode()));
        contend();
    }
}
//> true
//> true
//> 0 wrong
