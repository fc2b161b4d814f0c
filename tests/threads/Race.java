import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;

/** Runs threads against each other. */
public class Race {
    static final int STEPS = Integer.getInteger("steps", 100_000);

    public interface Actor {
        void run(int number) throws Exception;
    }

    /** Starts them at once, and waits for all. If one throws, the program fails. */
    static void together(int count, Actor actor) throws InterruptedException {
        CyclicBarrier start = new CyclicBarrier(count);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            threads.add(Thread.ofPlatform().start(() -> {
                try {
                    start.await();
                    actor.run(number);
                } catch (Throwable e) {
                    e.printStackTrace();
                    System.exit(1);
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    /** Two threads write while a third looks, for as long as they write. Prints how often it saw what it must not. */
    static void watch(String name, IntConsumer write, BooleanSupplier isRight) throws InterruptedException {
        AtomicInteger writers = new AtomicInteger(2), wrong = new AtomicInteger();
        together(3, number -> {
            if (number > 0) {
                for (int step = 0; step < STEPS; step++) {
                    write.accept(2 * step + number);
                }
                writers.decrementAndGet();
                return;
            }
            for (int looks = 0; writers.get() > 0 || looks < STEPS; looks++) {
                if (!isRight.getAsBoolean()) {
                    wrong.incrementAndGet();
                }
            }
        });
        System.out.println(name + ": " + wrong + " wrong");
    }

    /** A new copy of a class, and of the classes nested in it, not yet initialized. */
    static Class<?> loadAgain(String name) throws ClassNotFoundException {
        return new ClassLoader(Race.class.getClassLoader()) {
            @Override
            protected synchronized Class<?> loadClass(String wanted, boolean resolve) throws ClassNotFoundException {
                Class<?> known = wanted.startsWith(name) ? findLoadedClass(wanted) : super.loadClass(wanted, resolve);
                if (known != null) {
                    return known;
                }
                try (var in = getResourceAsStream(wanted + ".class")) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(wanted, bytes, 0, bytes.length);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }.loadClass(name);
    }
}
