import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.util.*;

// In a heap of 32 MB, what cannot fit throws, and all that has become garbage makes room again.
public class Exhaustion {
    static void attempt(String name, Runnable work) {
        try {
            work.run();
            System.out.println(name + " fits");
        } catch (OutOfMemoryError e) {
            System.out.println(name + ": " + e.getMessage());
        }
    }

    public static void main(String[] args) {
        attempt("one array", () -> Objects.hash(new long[1 << 30]));
        attempt("large in turn", () -> {
            for (int i = 0; i < 10; i++) Arrays.fill(new byte[20 << 20], 0, 8, (byte) 1);
        });
        attempt("soft", () -> {
            List<Object> cache = new ArrayList<>();
            for (int i = 0; i < 100; i++) cache.add(new SoftReference<>(new byte[1 << 20]));
        });
        attempt("direct", () -> {
            for (int i = 0; i < 100; i++) ByteBuffer.allocateDirect(1 << 20);
        });
        attempt("nodes", () -> {
            for (List<Object> list = new LinkedList<>(); ; ) list.add(new int[20]);
        });
    }
}
//> one array: Java heap space
//> large in turn fits
//> soft fits
//> direct fits
//> nodes: Java heap space
