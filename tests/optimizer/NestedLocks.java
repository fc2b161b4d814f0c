// Compiled code enters a lock again and again, past the count that its mark word holds, while other threads want it.
class Main {
    static long count;

    static void nest(Object lock, int depth) {
        synchronized (lock) {
            if (depth > 0) nest(lock, depth - 1);
            if (!Thread.holdsLock(lock)) throw new AssertionError("released at depth " + depth);
            count++;
        }
    }

    static void work(Object lock) {
        for (int round = 0; round < 3000; round++) {
            nest(lock, round % 50 == 0 ? 254 + round / 50 % 5 : round % 4);
            if (Thread.holdsLock(lock)) throw new AssertionError("kept in round " + round);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (boolean isHashed : new boolean[] {false, true}) {
            Object lock = new Object();
            if (isHashed) lock.hashCode();
            work(lock);
            Thread other = Thread.ofPlatform().start(() -> work(lock));
            work(lock);
            other.join();
            System.out.println(count);
        }
    }
}
//> 68400
//> 136800
