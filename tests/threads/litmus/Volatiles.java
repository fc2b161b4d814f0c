import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

// Volatile accesses are seen, in one order, and with all that came before them.
public class Volatiles {
    _ByValue record Count(long up, long down) {}

    static final class Flags {
        volatile int first;
        volatile Count second;
    }

    static final VarHandle COUNT;

    static {
        try {
            COUNT = MethodHandles.lookup().findVarHandle(Volatiles.class, "count", Count.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static volatile int published;
    volatile Count count;

    /** The reader spins, so a load that was moved out of its loop would never see the next message. */
    static void messagePassing() throws InterruptedException {
        Count[] messages = new Count[Race.STEPS + 1];
        AtomicInteger wrong = new AtomicInteger();
        Race.together(2, number -> {
            for (int step = 1; step <= Race.STEPS; step++) {
                if (number == 0) {
                    messages[step] = new Count(step, -step);
                    published = step;
                    continue;
                }
                long early = messages[step].up();
                while (published < step) {}
                if (messages[step] != new Count(step, -step) || early != 0 && early != step) {
                    wrong.incrementAndGet();
                }
            }
        });
        System.out.println("message passing: " + wrong + " wrong");
    }

    /** Each writes its flag and reads the other's. The processor lets both read 0 unless a fence forbids it. */
    static void storeBuffering() throws InterruptedException {
        Flags[] flags = new Flags[Race.STEPS];
        java.util.Arrays.setAll(flags, i -> new Flags());
        long[][] seen = new long[2][Race.STEPS];
        AtomicInteger arrivals = new AtomicInteger();
        Race.together(2, number -> {
            for (int step = 0; step < Race.STEPS; step++) {
                // The outcome needs both threads at the same flags at once.
                if (step % 500 == 0) {
                    arrivals.incrementAndGet();
                    while (arrivals.get() < 2 * (step / 500 + 1)) {}
                }
                Flags pair = flags[step];
                if (number == 0) {
                    pair.first = 1;
                    seen[0][step] = pair.second.up();
                } else {
                    pair.second = new Count(1, 1);
                    seen[1][step] = pair.first;
                }
            }
        });
        long wrong = java.util.stream.IntStream.range(0, Race.STEPS).filter(i -> seen[0][i] + seen[1][i] == 0).count();
        System.out.println("store buffering: " + wrong + " wrong");
    }

    static void compareAndSet() throws InterruptedException {
        Volatiles holder = new Volatiles();
        int steps = Race.STEPS / 10;
        Race.together(4, number -> {
            for (int step = 0; step < steps; ) {
                Count old = holder.count;
                step += COUNT.compareAndSet(holder, old, new Count(old.up() + 1, old.down() - 1)) ? 1 : 0;
            }
        });
        System.out.println("compare and set: " + (holder.count == new Count(4 * steps, -4 * steps)));
    }

    public static void main(String[] args) throws Exception {
        messagePassing();
        storeBuffering();
        compareAndSet();
    }
}
//> message passing: 0 wrong
//> store buffering: 0 wrong
//> compare and set: true
