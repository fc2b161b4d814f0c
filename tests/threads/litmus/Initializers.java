import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

// A class is initialized once, and other threads wait for that, even in code that its initializer has made hot.
public class Initializers {
    public static final AtomicInteger RUNS = new AtomicInteger();

    public static class Subject implements IntSupplier {
        _ByValue record Limit(int low, int high) {
            static int highest;

            static {
                RUNS.incrementAndGet();
                for (int i = 0; i < 5000; i++) {
                    highest = Subject.read() + 1;
                }
            }

            static int highest() { return highest; }
        }

        static class Broken {
            static int number = 1 / (RUNS.incrementAndGet() & 0);
        }

        static int read() { return Limit.highest(); }

        @Override
        public int getAsInt() {
            int seen = read();
            try {
                return Broken.number;
            } catch (ExceptionInInitializerError first) {
                return seen + 1;
            } catch (NoClassDefFoundError later) {
                return seen;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        int copies = Race.STEPS / 5000, wrong = 0;
        for (int copy = 0; copy < copies; copy++) {
            IntSupplier subject = (IntSupplier) Race.loadAgain("Initializers$Subject").getConstructor().newInstance();
            AtomicInteger sum = new AtomicInteger();
            Race.together(4, number -> {
                // Some arrive while the initializer runs, and some after it has been compiled.
                Thread.sleep(0, number * 300_000);
                sum.addAndGet(subject.getAsInt());
            });
            wrong += sum.get() == 4 * 5000 + 1 ? 0 : 1;
        }
        System.out.println("results: " + wrong + " wrong");
        System.out.println("once each: " + (RUNS.get() == 2 * copies));
    }
}
//> results: 0 wrong
//> once each: true
