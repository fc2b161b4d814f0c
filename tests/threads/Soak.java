import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntToLongFunction;

/**
 * Eight threads allocate, share what they make, load classes and deoptimize, for as many seconds as the argument says.
 * Prints the classes unloaded and the resident kilobytes, at half time and at the end.
 */
public class Soak {
    static final int THREADS = 8;
    static final int STEPS_PER_LOAD = 200;
    /** However slow the machine, each half has several rounds of unloading. */
    static final int LEAST_LOADS = 700;

    _ByValue record Entry(int key, String name, long[] squares) {
        static Entry of(int key) {
            long[] squares = new long[key & 31];
            java.util.Arrays.setAll(squares, i -> (long) i * key);
            return new Entry(key, "entry " + key, squares);
        }

        boolean isIntact() {
            return name.equals("entry " + key) && (squares.length < 2 || squares[1] == key) && squares.length == (key & 31);
        }
    }

    /** Each copy of this class is compiled for small arguments, and then meets a large one. */
    public static class Job implements IntToLongFunction {
        _ByValue record Sum(long total, int count) {}

        static final class Box {
            Sum sum;
        }

        static Box kept;

        @Override
        public long applyAsLong(int n) {
            Box box = new Box();
            synchronized (box) {
                for (int i = 0; i < 20; i++) {
                    box.sum = new Sum(box.sum.total() + n, box.sum.count() + 1);
                    if (n > 1000 && i == 10) {
                        kept = box;
                    }
                }
            }
            return box.sum.total() + box.sum.count();
        }
    }

    static final AtomicReferenceArray<Entry[]> TABLES = new AtomicReferenceArray<>(512);
    static final AtomicInteger LOADS = new AtomicInteger();
    static volatile IntToLongFunction job = new Job();

    static void check(boolean holds) {
        if (!holds) {
            throw new AssertionError();
        }
    }

    static void work(java.util.Random random) {
        // An old table gets young entries while no other thread has it.
        int at = random.nextInt(TABLES.length());
        Entry[] table = java.util.Objects.requireNonNullElseGet(TABLES.getAndSet(at, null), () -> new Entry[64]);
        for (int i = 0; i < table.length; i++) {
            check(table[i].name() == null || table[i].isIntact());
            if (random.nextBoolean()) {
                table[i] = Entry.of(random.nextInt(1 << 20));
            }
        }
        TABLES.set(at, table);
        int n = random.nextInt(300) == 0 ? 5000 : 7;
        for (int i = 0; i < 20; i++) {
            check(job.applyAsLong(n) == 20L * n + 20);
        }
    }

    static void run(long nanos) throws Exception {
        long start = System.nanoTime();
        int before = LOADS.get();
        Race.together(THREADS, number -> {
            var random = new java.util.Random(number);
            for (int step = 1; LOADS.get() - before < LEAST_LOADS || System.nanoTime() - start < nanos; step++) {
                work(random);
                if (step % STEPS_PER_LOAD == 0) {
                    LOADS.incrementAndGet();
                    job = (IntToLongFunction) Race.loadAgain("Soak$Job").getConstructor().newInstance();
                }
            }
        });
    }

    static String measure() throws Exception {
        long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        String resident = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS")).findFirst().get();
        return unloaded + " " + resident.replaceAll("\\D", "");
    }

    public static void main(String[] args) throws Exception {
        // The classes that measuring needs are loaded once, and must not count as growth.
        measure();
        for (int half = 0; half < 2; half++) {
            run(Long.parseLong(args[0]) * 500_000_000);
            System.out.println(measure());
        }
    }
}
