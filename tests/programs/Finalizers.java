// Who is finalized, how often, and in which order with the references to it.
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;

@SuppressWarnings("removal")
class Main {
    static final BlockingQueue<String> FINALIZED = new LinkedBlockingQueue<>();
    static volatile Object revived;

    static class Base {
        Base(boolean fails) { if (fails) throw new IllegalStateException(); }
    }

    static class Named extends Base implements Cloneable {
        String name = "unnamed";
        int[] contents = {1, 2, 3};
        Named(String name, boolean fails) { super(fails); this.name = name; }
        Named copy(String name) throws Exception { Named copy = (Named) clone(); copy.name = name; return copy; }
        @Override protected void finalize() {
            if ("phoenix".equals(name)) revived = this;
            FINALIZED.add(name + Arrays.toString(contents));
        }
    }

    static class Silent extends Named {
        Silent() { super("silent", false); }
        @Override protected void finalize() {}
    }

    static class Refused extends Named {
        Refused() { super(String.valueOf(Integer.parseInt("never constructed")), false); }
    }

    /** Another thread's stack is gone afterwards, with all that it held. */
    static void apart(Callable<?> work) throws Exception {
        Thread.ofPlatform().start(new FutureTask<>(work)).join();
    }

    static List<String> finalized(int count) throws Exception {
        List<String> names = new ArrayList<>();
        while (names.size() < count) {
            System.gc();
            System.runFinalization();
            FINALIZED.drainTo(names);
        }
        Collections.sort(names);
        return names;
    }

    static WeakReference<Object> weak;
    static PhantomReference<Object> phantom;

    public static void main(String[] args) throws Exception {
        apart(Silent::new);
        apart(Refused::new);
        apart(() -> new Named("broken", true));
        apart(() -> new Named("original", false).copy("clone").name);
        System.out.println(finalized(3));

        var queue = new ReferenceQueue<Object>();
        apart(() -> {
            Object phoenix = new Named("phoenix", false);
            weak = new WeakReference<>(phoenix);
            return phantom = new PhantomReference<>(phoenix, queue);
        });
        System.out.println(finalized(1));
        System.gc();
        System.out.println("weak cleared: " + weak.refersTo(null) + ", phantom cleared: " + phantom.refersTo(null));
        revived = null;
        while (queue.remove(10) == null) System.gc();
        System.out.println("finalized again: " + FINALIZED);

        // Enough for compiled code, which could otherwise do without these objects.
        apart(() -> {
            for (int i = 0; i < 50_000; i++) new Named("many", false);
            return null;
        });
        System.out.println(finalized(50_000).size());
    }
}
//> [clone[1, 2, 3], nullnull, original[1, 2, 3]]
//> [phoenix[1, 2, 3]]
//> weak cleared: true, phantom cleared: false
//> finalized again: []
//> 50000
