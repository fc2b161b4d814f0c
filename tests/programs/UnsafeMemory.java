import java.nio.*;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

/** Memory by offset and by address, and parking. */
@SuppressWarnings("removal")
public class UnsafeMemory {
    static volatile String shared = "shared";
    long counter = 1;
    boolean flag;

    public static void main(String[] args) throws Exception {
        var field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);

        var blank = (UnsafeMemory) unsafe.allocateInstance(UnsafeMemory.class);
        long counter = unsafe.objectFieldOffset(UnsafeMemory.class.getDeclaredField("counter"));
        unsafe.putBooleanVolatile(blank, unsafe.objectFieldOffset(UnsafeMemory.class.getDeclaredField("flag")), true);
        System.out.println(unsafe.getAndAddLong(blank, counter, 5) + " " + unsafe.compareAndSwapLong(blank, counter, 4, 0) + " " + blank.counter + " " + blank.flag);
        var named = UnsafeMemory.class.getDeclaredField("shared");
        System.out.println(unsafe.getAndSetObject(unsafe.staticFieldBase(named), unsafe.staticFieldOffset(named), "new") + " " + shared);
        try { unsafe.allocateInstance(Number.class); } catch (InstantiationException e) { System.out.println(e); }
        try { unsafe.objectFieldOffset(named); } catch (IllegalArgumentException e) { System.out.println("static"); }

        long block = unsafe.allocateMemory(8);
        unsafe.setMemory(block, 8, (byte) -2);
        block = unsafe.reallocateMemory(block, 64);
        unsafe.putLong(block + 9, 0x0102030405060708L);
        short[] shorts = new short[2];
        unsafe.copyMemory(null, block + 9, shorts, Unsafe.ARRAY_SHORT_BASE_OFFSET, 4);
        System.out.println(unsafe.getByte(block) + " " + (int) unsafe.getChar(block) + " " + Arrays.toString(shorts));
        unsafe.freeMemory(block);
        ByteBuffer buffer = ByteBuffer.allocateDirect(64);
        buffer.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
        System.out.println(buffer.get(3) + " " + buffer.getInt(28));

        Thread main = Thread.currentThread();
        LockSupport.unpark(main);
        LockSupport.park();
        LockSupport.parkUntil(1);
        LockSupport.parkNanos(1000);
        main.interrupt();
        LockSupport.park();
        System.out.println(Thread.interrupted());
        Thread sleeper = Thread.ofPlatform().start(() -> { while (shared != null) LockSupport.park(); });
        while (sleeper.getState() != Thread.State.WAITING) Thread.yield();
        shared = null;
        LockSupport.unpark(sleeper);
        sleeper.join();
        System.out.println(sleeper.getState());
    }
}
//> 0 false 5 true
//> shared new
//> java.lang.InstantiationException: java.lang.Number
//> static
//> -2 65278 [1800, 1286]
//> 1 8
//> true
//> TERMINATED
