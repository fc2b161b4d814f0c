// rules: S3 E1 S4
// flat-only
import java.lang.invoke.*;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

class Main {
    _ByValue record Pair(long a, double b) {}
    volatile Pair pair;

    public static void main(String[] args) throws Exception {
        Main main = new Main();
        VarHandle handle = MethodHandles.lookup().findVarHandle(Main.class, "pair", Pair.class);
        System.out.println(handle.compareAndSet(main, new Pair(0, -0.0), new Pair(9, 9)) + " " + handle.compareAndSet(main, new Pair(0, 0), new Pair(1, 2)));
        var updater = AtomicReferenceFieldUpdater.newUpdater(Main.class, Pair.class, "pair");
        System.out.println(updater.compareAndSet(main, new Pair(1, 2), new Pair(3, 4)) + " " + updater.getAndSet(main, new Pair(5, 6)) + " " + main.pair);
        try { updater.set(main, null); } catch (NullPointerException e) { System.out.println("no null: " + main.pair.a()); }
    }
}
//> false true
//> true Pair[a=3, b=4.0] Pair[a=5, b=6.0]
//> no null: 5
