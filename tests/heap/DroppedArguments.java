import java.lang.ref.WeakReference;

/** A callee drops an argument that takes most of a 32 MB heap, and makes another. */
public class DroppedArguments {
    static final int LARGE = 20_000_000;
    static volatile byte[] published;

    _ByValue record Wrapped(long tag, byte[] bytes) {}

    static int replace(byte[] bytes) {
        int length = bytes.length;
        bytes = null;
        published = new byte[length];
        published = null;
        return length;
    }

    static int replaceFlat(Wrapped wrapped) {
        return replace(wrapped.bytes());
    }

    /** The array comes after more arguments than there are registers. */
    static int replaceLast(long a, long b, long c, long d, long e, long f, byte[] bytes) {
        return replace(bytes) + (int) (a + b + c + d + e + f);
    }

    static int callEach(int length) {
        return replace(new byte[length])
                + replaceFlat(new Wrapped(1, new byte[length]))
                + replaceLast(1, -1, 2, -2, 3, -3, new byte[length]);
    }

    public static void main(String[] args) {
        // The VM itself has passed this argument.
        WeakReference<Object> words = new WeakReference<>(args);
        args = null;
        System.gc();
        System.out.println(words.refersTo(null));

        System.out.println(callEach(LARGE));
        for (int i = 0; i < 10_000; i++) {
            callEach(8);
        }
        System.out.println(replace(new byte[LARGE]));
        System.out.println(callEach(LARGE));
    }
}
//> true
//> 60000000
//> 20000000
//> 60000000
