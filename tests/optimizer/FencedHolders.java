// A reachability fence keeps alive all that its object leads to, even if the JIT never makes that object.
import java.lang.ref.*;

class Main {
    static final class Holder { Object held; }
    static Object shared;
    static WeakReference<Object> weak;
    static int early;

    static void collectAndLook() {
        System.gc();
        if (weak.refersTo(null)) early++;
        if (weak.get() == null) early++;
    }

    static void inField(boolean collects) {
        Holder holder = new Holder();
        holder.held = shared;
        shared = null;
        if (collects) collectAndLook();
        Reference.reachabilityFence(holder);
    }

    static void inArrayInField(boolean collects) {
        Holder holder = new Holder();
        holder.held = new Object[] {holder, shared};
        shared = null;
        if (collects) collectAndLook();
        Reference.reachabilityFence(holder);
    }

    static void prepare() { weak = new WeakReference<>(shared = new byte[16]); }

    public static void main(String[] args) {
        for (int i = 0; i < 5000; i++) {
            prepare();
            inField(i % 500 == 0);
            prepare();
            inArrayInField(i % 500 == 0);
        }
        System.out.println(early);
    }
}
//> 0
