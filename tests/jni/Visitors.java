// Threads that C starts, and the end of the process as C sees it: visitors.c.
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;

public class Visitors {
    static native void lockTwiceAndDetach(Object lock);

    static native void callThrice(long function);

    static native void watchExit();

    static native void work();

    static final ThreadLocal<int[]> COUNT = ThreadLocal.withInitial(() -> new int[1]);
    static final List<Integer> counts = new Vector<>();
    static volatile Thread visitor;
    static volatile boolean isWorking;

    static void count() {
        visitor = Thread.currentThread();
        counts.add(++COUNT.get()[0]);
    }

    public static void main(String[] args) throws Throwable {
        System.load(args[0]);
        Object lock = new Object();
        lockTwiceAndDetach(lock);
        Thread.ofPlatform().start(() -> System.out.println("inherited: " + Thread.holdsLock(lock))).join();
        synchronized (lock) { System.out.println("released"); }

        MethodHandle count = MethodHandles.lookup().findStatic(Visitors.class, "count", MethodType.methodType(void.class));
        callThrice(Linker.nativeLinker().upcallStub(count, FunctionDescriptor.ofVoid(), Arena.global()).address());
        System.out.println(counts + ", alive: " + visitor.isAlive());

        watchExit();
        Thread.ofPlatform().daemon().start(() -> {
            for (;; isWorking = true) work();
        });
        while (!isWorking) Thread.yield();
    }
}
//> inherited: false
//> released
//> [1, 2, 3], alive: false
//> calls during exit: at most the one under way
