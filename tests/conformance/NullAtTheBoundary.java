// rules: S3 A3
// flat-only
import java.lang.invoke.*;
import java.lang.reflect.*;

class Main {
    _ByValue record Id(int n) {}
    _ByValue record Entry(Id id) {}
    interface Attempt { void run() throws Throwable; }

    static Id shared = new Id(1);
    volatile Id whole = new Id(2);
    static int take(Id id) { return id.n(); }
    static int add(int n, Id id) { return n + id.n(); }

    static void offer(String how, Attempt attempt) {
        try {
            attempt.run();
            System.out.println(how + ": accepted");
        } catch (Throwable thrown) {
            System.out.println(how + ": " + (thrown instanceof InvocationTargetException e ? e.getCause() : thrown).getClass().getSimpleName());
        }
    }

    static void calls() {
        offer("method", () -> Main.class.getDeclaredMethod("take", Id.class).invoke(null, (Object) null));
        offer("constructor", () -> Entry.class.getDeclaredConstructor(Id.class).newInstance((Object) null));
    }

    public static void main(String[] args) throws Throwable {
        // Reflection calls natively at first, and through method handles once those are in use.
        calls();
        Main main = new Main();
        Id[] row = {new Id(3)};
        offer("static field", () -> Main.class.getDeclaredField("shared").set(null, null));
        offer("volatile field", () -> Main.class.getDeclaredField("whole").set(main, null));
        offer("other class", () -> Main.class.getDeclaredField("whole").set(main, "text"));
        offer("element", () -> Array.set(row, 0, null));
        offer("handle", () -> MethodHandles.lookup().findStatic(Main.class, "take", MethodType.methodType(int.class, Id.class)).invoke(null));
        offer("setter", () -> MethodHandles.arrayElementSetter(Id[].class).invoke(row, 0, null));
        offer("method again", () -> Main.class.getDeclaredMethod("add", int.class, Id.class).invoke(null, 1, null));
        System.out.println(shared + " " + main.whole + " " + row[0] + " " + Main.class.getDeclaredMethod("take", Id.class).invoke(null, (Object[]) row));
    }
}
//> method: NullPointerException
//> constructor: NullPointerException
//> static field: NullPointerException
//> volatile field: NullPointerException
//> other class: IllegalArgumentException
//> element: NullPointerException
//> handle: NullPointerException
//> setter: NullPointerException
//> method again: NullPointerException
//> Id[n=1] Id[n=2] Id[n=3] 3
