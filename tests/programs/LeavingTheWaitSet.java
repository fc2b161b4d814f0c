// A waiter that has timed out, or was interrupted, has left the wait set and does not use up a notification (JLS 17.2).
class Main {
    static Thread waiter(Object lock, long millis) {
        return Thread.ofPlatform().daemon().start(() -> {
            synchronized (lock) {
                try {
                    lock.wait(millis);
                } catch (InterruptedException e) {
                    System.out.println("interrupted");
                }
            }
        });
    }

    static void until(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    /** Returns with the lock free, and false if the first waiter's time was up before the second could join it. */
    static boolean trial(long millis, boolean interrupts) throws Exception {
        Object lock = new Object();
        Thread first = waiter(lock, millis);
        while (first.isAlive() && first.getState() != Thread.State.TIMED_WAITING) Thread.yield();
        Thread second = waiter(lock, 0);
        until(second, Thread.State.WAITING);
        synchronized (lock) {
            if (first.getState() != Thread.State.TIMED_WAITING) return false;
            if (interrupts) first.interrupt();
            until(first, Thread.State.BLOCKED);
            lock.notify();
        }
        first.join();
        second.join();
        return true;
    }

    public static void main(String[] args) throws Exception {
        for (long millis = 100; !trial(millis, false); ) millis *= 2;
        System.out.println("woken after a timeout");
        System.out.println(trial(1_000_000, true));
    }
}
//> woken after a timeout
//> interrupted
//> true
