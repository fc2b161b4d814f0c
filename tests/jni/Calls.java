import java.nio.ByteBuffer;
import java.util.Arrays;

// A library with JNI code of its own: calls.c.
public class Calls {
    _ByValue record Point(int x, double y) {}

    static long total = 40;
    float scale = 1.5f;
    Point origin = new Point(1, 2);

    Calls(byte small, float scale) {
        this.scale = small * scale;
    }

    String describe(char letter, float part, long whole, Point point) {
        return letter + " " + part + " " + whole + " " + point;
    }

    static void greet() {
        System.out.println("hello from " + Thread.currentThread().getName());
    }

    static native double sum(byte a, float b, short c, double d, int e, long f, char g, boolean h, float i, int j);

    static native int twice(int number);

    static native String twice(String text);

    static native Calls make();

    synchronized native String callBack(Point[] points);

    static native void reverse(int[] numbers);

    static native void fail(Runnable action);

    static native ByteBuffer buffer();

    static native void greetFromNewThread();

    static native int registered();

    static native void absent();

    public static void main(String[] args) {
        System.load(args[0]);
        System.out.println(sum((byte) -1, 0.5f, (short) -2, 0.25, 3, 1L << 40, 'a', true, 0.125f, -4));
        System.out.println(twice(21) + " " + twice("é\0😀").codePoints().boxed().toList() + " " + registered());
        Calls calls = make();
        System.out.println(calls.callBack(new Point[] {new Point(3, 4)}));
        System.out.println(calls.scale + " " + calls.origin + " " + total);
        int[] numbers = {1, 2, 3};
        reverse(numbers);
        System.out.println(Arrays.toString(numbers) + " " + (char) buffer().get(1) + buffer().capacity());
        try {
            fail(() -> { throw new ArithmeticException(); });
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
        greetFromNewThread();
        try {
            absent();
        } catch (UnsatisfiedLinkError e) {
            System.out.println(e.getMessage().contains("Calls.absent"));
        }
    }
}
//> 1.099511627870875E12
//> 42 [233, 0, 128512, 233, 0, 128512] 7
//> z 0.5 -9 Point[x=1, y=2.0]
//> -10.0 Point[x=3, y=4.0] 42
//> [3, 2, 1] y3
//> caught an ArithmeticException
//> hello from native
//> true
