// A call through a method handle passes a hidden last argument, which neither a helper nor an intrinsic may mistake.
import java.lang.invoke.*;
import java.util.Arrays;

import static java.lang.invoke.MethodType.methodType;

class Main {
    static double twice(double x) { return 2 * x; }
    static float half(float x, long by) { return x / by; }

    static MethodHandle find(Class<?> holder, String name, MethodType type) {
        try {
            return MethodHandles.lookup().findStatic(holder, name, type);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final MethodHandle FILL = find(Arrays.class, "fill", methodType(void.class, byte[].class, byte.class));
    static final MethodHandle COPY = find(System.class, "arraycopy",
        methodType(void.class, Object.class, int.class, Object.class, int.class, int.class));

    static int filled(byte[] from, byte[] to, byte with) throws Throwable {
        FILL.invokeExact(from, with);
        COPY.invokeExact((Object) from, 0, (Object) to, 1, 2);
        return to[0] + to[1] + to[2];
    }

    public static void main(String[] args) throws Throwable {
        double sum = 0;
        for (int i = 0; i < 1000; i++) {
            // Each is used too seldom to get code of its own.
            MethodHandle twice = find(Main.class, "twice", methodType(double.class, double.class));
            MethodHandle half = find(Main.class, "half", methodType(float.class, float.class, long.class));
            for (int j = 0; j < 20; j++) {
                sum += (double) twice.invokeExact(1.5) + (float) half.invokeExact(3f, 2L);
                sum += filled(new byte[4], new byte[4], (byte) 7);
            }
        }
        System.out.println(sum);
    }
}
//> 370000.0
