// rules: B5 B2 D9 N2
import java.util.List;

class Main {
    _ByValue record Guarded(Object lock, int[] count) {
        int bump() { synchronized (lock) { lock.notifyAll(); return ++count[0]; } }
    }

    public static void main(String[] args) throws InterruptedException {
        Guarded guarded = new Guarded(new Object(), new int[1]);
        List<Guarded> boxes = List.of(guarded);
        synchronized (boxes.get(0)) {
            boxes.get(0).wait(1);
            System.out.println(Thread.holdsLock(boxes.get(0)) + " " + Thread.holdsLock(guarded) + " " + guarded.bump());
        }
        try {
            ((Object) guarded).notify();
        } catch (IllegalMonitorStateException e) {
            System.out.println("a new box is not locked");
        }
    }
}
//> true false 1
//> a new box is not locked
