// rules: S3 S4 E1 A3
// flat-only
import byval.ByValue;
import java.lang.invoke.*;
import java.util.concurrent.atomic.AtomicReferenceArray;

class Main {
    _ByValue record Tally(long count, String owner, long negated) {
        Tally next() { return new Tally(count + 1, owner, negated - 1); }
    }
    @ByValue(atomic = true) record Span(int from, int to) {}
    _ByValue record Outer(byte tag, Span span, @byval.Boxed Tally maybe) {}

    static Tally shared;
    Tally plain;
    volatile Tally whole;
    Outer outer;

    interface Access { Tally get(); boolean replace(Tally old, Tally now); }

    static void race(Access place) throws InterruptedException {
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = Thread.ofPlatform().start(() -> {
                for (int done = 0; done < 3000; ) {
                    Tally old = place.get();
                    if (place.replace(old, old.next())) done++;
                }
            });
        }
        for (Thread thread : threads) thread.join();
        System.out.println(place.get());
    }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        Main main = new Main();
        for (String name : new String[] {"plain", "whole"}) {
            VarHandle field = lookup.findVarHandle(Main.class, name, Tally.class);
            race(new Access() {
                public Tally get() { return (Tally) field.getVolatile(main); }
                public boolean replace(Tally old, Tally now) { return field.compareAndSet(main, old, now); }
            });
        }
        Tally[] row = new Tally[3];
        VarHandle element = MethodHandles.arrayElementVarHandle(Tally[].class), view = MethodHandles.arrayElementVarHandle(Object[].class);
        race(new Access() {
            public Tally get() { return (Tally) view.getAcquire(row, 1); }
            public boolean replace(Tally old, Tally now) { return element.weakCompareAndSet(row, 1, old, now); }
        });
        System.out.println(row[0].count() + " " + row[1].count() + " " + row[2].count() + " " + main.plain.count() + " " + main.whole.count());
        try { view.setVolatile(row, 0, "text"); } catch (ArrayStoreException e) { System.out.println("not a Tally"); }
        try { view.setRelease(row, 0, null); } catch (NullPointerException e) { System.out.println("no null"); }
        System.out.println(view.compareAndSet(row, 0, null, row[1]) + " " + view.compareAndSet(row, 0, "text", row[1]) + " " + new AtomicReferenceArray<Object>(row).get(1));

        VarHandle shared = lookup.findStaticVarHandle(Main.class, "shared", Tally.class);
        System.out.println((Tally) shared.getAndSet(new Tally(1, "me", 2)) + " " + (Tally) shared.compareAndExchange(new Tally(1, new String("me"), 2), row[1]));

        VarHandle outer = lookup.findVarHandle(Main.class, "outer", Outer.class);
        System.out.println(outer.compareAndSet(main, new Outer((byte) 0, new Span(0, 0), null), new Outer((byte) 1, new Span(2, 3), row[0])) + " "
                + outer.compareAndSet(main, new Outer((byte) 1, new Span(2, 3), row[2]), new Outer((byte) 4, new Span(5, 6), null)) + " " + main.outer);
        Span[] spans = new Span[2];
        System.out.println(view.compareAndSet(spans, 1, new Span(0, 0), new Span(7, 8)) + " " + (Object) view.getVolatile(spans, 0) + " " + spans[1]);
    }
}
//> Tally[count=9000, owner=null, negated=-9000]
//> Tally[count=9000, owner=null, negated=-9000]
//> Tally[count=9000, owner=null, negated=-9000]
//> 0 9000 0 9000 9000
//> not a Tally
//> no null
//> false false Tally[count=9000, owner=null, negated=-9000]
//> Tally[count=0, owner=null, negated=0] Tally[count=1, owner=me, negated=2]
//> true true Outer[tag=4, span=Span[from=5, to=6], maybe=null]
//> true Span[from=0, to=0] Span[from=7, to=8]
