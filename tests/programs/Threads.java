import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

// Thread states, interrupts, uncaught exceptions, virtual threads, scoped values, and the end of the VM.
public class Threads {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    interface Blocking {
        void run() throws InterruptedException;
    }

    static void interrupt(Thread.State state, Blocking action) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                action.run();
                System.out.println("returned, flag " + Thread.interrupted());
            } catch (InterruptedException e) {
                System.out.println("thrown, flag " + Thread.interrupted());
            }
        });
        thread.start();
        while (thread.getState() != state) {
            Thread.yield();
        }
        System.out.println(state + " in " + thread.getStackTrace()[0].getClassName());
        thread.interrupt();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        Object lock = new Object();
        interrupt(Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupt(Thread.State.WAITING, () -> { synchronized (lock) { lock.wait(); } });
        interrupt(Thread.State.WAITING, () -> { while (!Thread.currentThread().isInterrupted()) LockSupport.park(); });

        Thread blocked = new Thread(() -> { synchronized (lock) { throw new IllegalStateException("lost"); } }, "worker");
        blocked.setUncaughtExceptionHandler((thread, e) -> System.out.println(thread.getName() + " " + e));
        synchronized (lock) {
            blocked.start();
            while (blocked.getState() != Thread.State.BLOCKED) {
                Thread.yield();
            }
            System.out.println(Thread.holdsLock(lock) + " " + Thread.getAllStackTraces().containsKey(blocked));
        }
        blocked.join();
        System.out.println(blocked.getState() + " " + blocked.isAlive() + " " + Thread.holdsLock(lock));

        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            Callable<String> task = () -> USER.get() + " " + Thread.currentThread().isVirtual();
            System.out.println(executor.submit(() -> ScopedValue.where(USER, "ada").call(task::call)).get());
        }

        Thread main = Thread.currentThread();
        System.out.println(main.getName() + " " + main.getThreadGroup().getName() + " " + main.getPriority());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        new Thread(() -> {
            try {
                main.join();
                System.out.println("after main");
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }).start();
    }
}
//> TIMED_WAITING in java.lang.Thread
//> thrown, flag false
//> WAITING in java.lang.Object
//> thrown, flag false
//> WAITING in jdk.internal.misc.Unsafe
//> returned, flag true
//> true true
//> worker java.lang.IllegalStateException: lost
//> TERMINATED false false
//> ada true
//> main main 5
//> after main
//> hook
