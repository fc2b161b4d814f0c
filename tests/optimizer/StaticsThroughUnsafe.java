// options: --sun-misc-unsafe-memory-access=allow
// Libraries pass the `Class` to `Unsafe` as the base of a static field, without asking `staticFieldBase`.
import java.lang.reflect.Field;
import sun.misc.Unsafe;

@SuppressWarnings("removal")
class Main {
    static byte small = 1;
    static Object text = "first";
    static long count;
    static Object other = "other";

    public static void main(String[] args) throws Exception {
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);
        long smallAt = unsafe.staticFieldOffset(Main.class.getDeclaredField("small"));
        long textAt = unsafe.staticFieldOffset(Main.class.getDeclaredField("text"));
        long countAt = unsafe.staticFieldOffset(Main.class.getDeclaredField("count"));
        System.out.println(unsafe.staticFieldBase(Main.class.getDeclaredField("text")) == Main.class);
        for (int i = 0; i < 100_000; i++) {
            unsafe.getAndAddLong(Main.class, countAt, unsafe.getByte(Main.class, smallAt));
            if (!unsafe.compareAndSwapObject(Main.class, textAt, text, "text " + i)) throw new AssertionError();
            if (i % 20_000 == 0) System.gc();
        }
        System.out.println(count + " " + text + " " + other + " " + Main.class.getName());
    }
}
//> true
//> 100000 text 99999 other Main
