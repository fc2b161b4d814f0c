// options: -Xmx16m
// An allocation that fails runs the handlers that the source has around it, though the JIT would like to move it.
import java.util.function.UnaryOperator;

class Main {
    static final class Node { Node next; long a, b, c; Node(Node next) { this.next = next; } }
    static final Object LOCK = new Object();
    static Node head, last;
    static int entered, left;

    static Node returned(Node next) {
        try {
            return new Node(next);
        } catch (OutOfMemoryError full) {
            return null;
        }
    }

    static Node merged(Node next) {
        Node made;
        try {
            made = new Node(next);
        } catch (OutOfMemoryError full) {
            return null;
        }
        if (++entered % 2 == 0) last = made;
        left++;
        return made;
    }

    /** The inner node is needed only once the outer one escapes, under a lock and a `finally`. */
    static Node neededInTry(Node next) {
        Node outer = new Node(null);
        outer.next = new Node(next);
        synchronized (LOCK) {
            try {
                entered++;
                last = outer;
            } finally {
                left++;
            }
        }
        return outer;
    }

    static String exhaust(UnaryOperator<Node> grow) {
        for (int i = 0; i < 5000; i++) grow.apply(null);
        boolean isThrownOut = false;
        // With little room left, the loop below is not compiled, and so cannot put a `try` around what it inlines.
        var ballast = new java.util.ArrayList<long[]>(10_000);
        try {
            while (true) ballast.add(new long[1000]);
        } catch (OutOfMemoryError full) {
        }
        try {
            for (Node next; (next = grow.apply(head)) != null; ) head = next;
        } catch (OutOfMemoryError full) {
            isThrownOut = true;
        }
        head = last = null;
        ballast.clear();
        return isThrownOut ? "thrown out" : "handled inside";
    }

    public static void main(String[] args) {
        System.out.println(exhaust(Main::returned));
        System.out.println(exhaust(Main::merged));
        System.out.println(exhaust(Main::neededInTry));
        System.out.println((entered - left) + " " + Thread.holdsLock(LOCK));
    }
}
//> handled inside
//> handled inside
//> thrown out
//> 0 false
