package generated;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.invoke.WrongMethodTypeException;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteOrder;

/** What all generated programs share: their inputs, the hash of what they compute, and the loop that runs them. */
public final class Support {
    /** Profiles are settled well before the last third of the rounds, in which rare things start to happen. */
    static final int ROUNDS = 120;

    public static int round;
    static long hash;

    /** A store to it makes the JIT forget what it knows of memory. */
    public static volatile int ticks;

    /** Runs each named program, and prints its name and its hash. */
    public static void main(String[] names) throws ReflectiveOperationException {
        showAllKinds();
        for (String name : names) {
            hash = round = 0;
            Runnable program = (Runnable) Class.forName(name).getConstructor().newInstance();
            for (; round < ROUNDS; round++) {
                program.run();
            }
            System.out.println(name + " " + hash);
        }
    }

    /** Fills the profiles of the shared type tests, so that they are inlined with sides that a caller never takes. */
    static void showAllKinds() {
        for (int call = 0; call < 3 * KINDS; call++) {
            Object any = objectOfKind(call % KINDS, call);
            mix(lengthOf(any) + firstOf(any) + countOf(any) + bits(contentOf(any)));
            touch(any);
        }
    }

    public interface Shape {
        long digest();

        int apply(int x);

        default int twice(int x) { return apply(apply(x)); }
    }

    record Plus(int n) implements Shape {
        public long digest() { return n; }
        public int apply(int x) { return x + n; }
    }

    record Times(int n) implements Shape {
        public long digest() { return ~n; }
        public int apply(int x) { return x * n; }
    }

    record Over(int n) implements Shape {
        public long digest() { return 3L * n; }
        public int apply(int x) { return x / n; }
    }

    public static final class Cell<T> {
        public T content;
        public int count;

        public Cell(T content) { this.content = content; }
    }

    public static final class Oops extends RuntimeException {
        public final int code;

        public Oops(int code) {
            super(null, null, false, false);
            this.code = code;
        }
    }

    static final long[] EDGES = {
        0, 1, -1, 2, 127, -128, 255, 32767, -32768, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE - 3,
        Integer.MIN_VALUE + 2, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE,
    };
    static final double[] REAL_EDGES = {0.0, -0.0, Double.NaN, 1 / 0.0, -1 / 0.0, 4.9e-324, 1e-40, 3e9, -1e19, 0.5, -2.5};
    static final String[] TEXTS = {"text", "a longer line of plain text", "d\u00e9j\u00e0 vu", "\u20ac 12.50", "a longer line of plain test"};

    public static final VarHandle shortView = view(short[].class, ByteOrder.BIG_ENDIAN);
    public static final VarHandle charView = view(char[].class, ByteOrder.LITTLE_ENDIAN);
    public static final VarHandle intView = view(int[].class, ByteOrder.BIG_ENDIAN);
    public static final VarHandle longView = view(long[].class, ByteOrder.LITTLE_ENDIAN);

    static VarHandle view(Class<?> array, ByteOrder order) { return MethodHandles.byteArrayViewVarHandle(array, order); }

    /** An input that depends on the round: small, at an edge, or anything. */
    public static long longAt(int key) {
        long bits = (key * 1009L + round) * 0x9E3779B97F4A7C15L;
        bits ^= bits >>> 29;
        return (bits & 1) == 0 ? bits >> 58 : (bits & 2) == 0 ? EDGES[(int) (bits >>> 40) % EDGES.length] : bits;
    }

    public static int intAt(int key) { return (int) longAt(key); }
    public static short shortAt(int key) { return (short) longAt(key); }
    public static char charAt(int key) { return (char) longAt(key); }
    public static byte byteAt(int key) { return (byte) longAt(key); }
    public static boolean booleanAt(int key) { return (longAt(key) & 4) == 0; }
    public static float floatAt(int key) { return (float) doubleAt(key); }
    public static String StringAt(int key) { return TEXTS[(charAt(key) + round) % TEXTS.length]; }

    public static double doubleAt(int key) {
        return (key + round) % 13 == 0 ? REAL_EDGES[charAt(key) % REAL_EDGES.length] : shortAt(key) / 7.0;
    }

    public static Shape ShapeAt(int key) {
        return round < 90 || (key + round) % 3 == 0 ? new Plus(key) : round % 2 == 0 ? new Times(key) : new Over(byteAt(key));
    }

    static final int KINDS = 8;

    public static Object ObjectAt(int key) { return objectOfKind((round < 90 ? key + round % 2 : key + round) % KINDS, key); }

    static Object objectOfKind(int kind, int key) {
        return switch (kind) {
            case 0 -> new int[] {key, round};
            case 1 -> new Cell<>(new Plus(key));
            case 2 -> new Object[] {StringAt(key), key, null};
            case 3 -> ShapeAt(key);
            case 4 -> new double[] {doubleAt(key)};
            case 5 -> Integer.valueOf(intAt(key));
            case 6 -> StringAt(key);
            default -> null;
        };
    }

    public static int lengthOf(Object any) { return any instanceof int[] a ? a.length : any instanceof Object[] a ? a.length : -1; }
    public static int firstOf(Object any) { return any instanceof int[] a ? a[0] : any instanceof double[] a ? (int) a[0] : 1; }
    public static int countOf(Object any) { return any instanceof Cell<?> cell ? cell.count : any instanceof Integer i ? i : 2; }
    public static Object contentOf(Object any) { return any instanceof Cell<?> cell ? cell.content : any instanceof Object[] a ? a[1] : any; }

    public static void touch(Object any) {
        if (any instanceof Cell<?> cell) {
            cell.count++;
        } else if (any instanceof int[] a) {
            a[a.length - 1]++;
        }
    }

    public static long bits(long x) { return x; }
    public static long bits(boolean x) { return x ? 1 : 0; }
    /** Java leaves open which NaN an operation gives, so all count as one. */
    public static long bits(double x) { return Double.doubleToLongBits(x); }
    public static long bits(String x) { return x == null ? -1 : x.hashCode(); }
    public static long bits(Shape x) { return x == null ? -1 : x.digest(); }

    /** Follows no references, since they may form a cycle. */
    public static long bits(Object x) {
        if (x instanceof Shape shape) return shape.digest();
        if (x instanceof Cell<?> cell) return cell.count;
        if (x instanceof Number number) return number.longValue() + bits(number.doubleValue());
        return x == null ? -1 : x.getClass().isArray() ? Array.getLength(x) : x.hashCode();
    }

    public static void mix(long bits) { hash = Long.rotateLeft(hash, 7) * 31 + bits; }

    /** What no program means to throw ends the run, so that a mistake in the generator cannot pass for agreement. */
    public static void caught(Throwable e) {
        if (e instanceof InvocationTargetException) {
            mix(1);
            caught(e.getCause());
        } else if (e instanceof RuntimeException && !(e instanceof IllegalArgumentException
                || e instanceof WrongMethodTypeException || e instanceof UnsupportedOperationException)) {
            mix(e instanceof Oops oops ? oops.code : bits(e.getClass().getName()));
        } else {
            throw new AssertionError(e);
        }
    }

    /** Mixes in the lines at which the program's own methods stand. */
    public static void trace() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getMethodName().startsWith("method")) {
                mix(frame.getLineNumber());
            }
        }
    }

    public static <T> T either(T first, T second) { return first != null ? first : second; }

    public static String clip(String text) { return text.length() > 40 ? text.substring(text.length() - 30) : text; }

    public static boolean inside(int x, int low, int high) { return x >= low && x < high || x == -1; }

    public static int failIf(boolean fails, int code) {
        if (fails) {
            throw new Oops(code);
        }
        return code;
    }
}
