// Compiled code relies on the class hierarchy, on call sites and on running initializers. Each changes under it here.
import java.lang.invoke.*;
import java.util.concurrent.*;

class Main {
    static final int HOT = 300_000;

    static class Shape { int sides() { return 1; } }
    static class Blob extends Shape {}
    static class Dot extends Shape {}
    static class Square extends Shape { int sides() { return 4; } }
    static class Tool { int uses() { return 1; } }
    static class Saw extends Tool {}
    static class Axe extends Tool {}
    static class Knife extends Tool { int uses() { return 9; } }
    interface Quiet { default int volume() { return 1; } }
    interface Loud extends Quiet { default int volume() { return 11; } }
    static class Amp implements Quiet {}
    static class Small extends Amp {}
    static class Big extends Amp implements Loud {}

    /** By name, so that nothing loads the class any sooner. */
    @SuppressWarnings("unchecked")
    static <T> T make(String name) {
        try {
            return (T) Class.forName("Main$" + name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Runnable[] hooks = {() -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}};

    static long overriddenInItsOwnCall() {
        Shape[] shapes = {new Blob(), new Dot()};
        int[] calls = {0};
        hooks[0] = () -> { if (++calls[0] == HOT / 6) shapes[1] = make("Square"); };
        long sum = 0;
        for (int i = 0; i < 2 * HOT; i++) {
            hooks[i % 6].run();
            sum += shapes[i & 1].sides();
        }
        return sum;
    }

    static volatile Tool tool = new Saw();
    static volatile long trips;

    static void awaitHeat() {
        for (trips = 0; trips < HOT; ) Thread.onSpinWait();
    }

    static int overriddenByAnotherThread() throws Exception {
        Tool axe = new Axe();
        var seen = CompletableFuture.supplyAsync(() -> {
            for (int i = 0; ; i++, trips++) {
                int uses = ((i & 1) == 0 ? axe : tool).uses();
                if (uses != 1) return uses;
            }
        });
        awaitHeat();
        tool = make("Knife");
        return seen.get();
    }

    static int volume(Amp amp) { return amp.volume(); }

    static int anotherDefault() {
        Amp[] amps = {new Amp(), new Small()};
        for (int i = 0; i < HOT; i++) volume(amps[i & 1]);
        return volume(make("Big"));
    }

    static MethodHandle constant(int value) { return MethodHandles.constant(int.class, value); }

    static final MutableCallSite SITE = new MutableCallSite(constant(0));
    static final MethodHandle THROUGH_SITE = SITE.dynamicInvoker();

    static long sumThroughSite(int count) throws Throwable {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += (int) THROUGH_SITE.invokeExact();
        return sum;
    }

    /** More targets than the compiler has patience for. */
    static long retargeted() throws Throwable {
        long sum = 0;
        for (int round = 1; round <= 30; round++) {
            SITE.setTarget(constant(round));
            for (int i = 0; i < 400; i++) sum += sumThroughSite(100);
        }
        return sum;
    }

    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle GUARDED = POINT.guardWithTest(constant(1), constant(2));

    static int switchedByAnotherThread() throws Exception {
        var seen = ForkJoinPool.commonPool().submit(() -> {
            try {
                for (;; trips++) {
                    int side = (int) GUARDED.invokeExact();
                    if (side != 1) return side;
                }
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        });
        awaitHeat();
        SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
        return seen.get();
    }

    static long readTotal() { return Table.total; }

    static Future<Long> earlyReader;

    static class Table {
        static long total;

        static {
            for (int i = 0; i < HOT; i++) total = readTotal() + 1;
            // It calls code that was compiled for this thread, and must wait all the same.
            earlyReader = ForkJoinPool.commonPool().submit(Main.<Callable<Long>>make("Reader"));
            for (int i = 0; i < 20 * HOT; i++) total = readTotal() + 1;
        }
    }

    static class Reader implements Callable<Long> { public Long call() { return readTotal(); } }

    static int readBroken() { return Broken.count; }

    static class Broken {
        static int count;

        static {
            for (int i = 0; i < HOT; i++) count = readBroken() + 1;
            if (count > 0) throw new IllegalStateException();
        }
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(overriddenInItsOwnCall() + " " + overriddenByAnotherThread() + " " + anotherDefault());
        System.out.println(retargeted() + " " + switchedByAnotherThread());
        System.out.println(readTotal() + " " + earlyReader.get());
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                System.out.println(readBroken());
            } catch (LinkageError error) {
                System.out.println(error.getClass().getSimpleName());
            }
        }
    }
}
//> 1050009 9 11
//> 18600000 2
//> 6300000 6300000
//> ExceptionInInitializerError
//> NoClassDefFoundError
