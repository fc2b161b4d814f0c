import java.lang.ref.*;
import java.util.concurrent.CountDownLatch;

// The collector clears and enqueues references, and cleaners run.
public class References {
    static <T> T make(java.util.function.Function<Object, T> maker) {
        return maker.apply(new Object());
    }

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Object kept = new Object();
        WeakReference<Object> strong = new WeakReference<>(kept, queue);
        WeakReference<Object> weak = make(object -> new WeakReference<>(object, queue));
        SoftReference<Object> soft = make(SoftReference::new);
        System.gc();
        System.out.println((queue.remove() == weak) + " " + weak.get() + " " + strong.refersTo(kept));
        System.out.println(soft.get() != null);

        PhantomReference<Object> phantom = make(object -> new PhantomReference<>(object, queue));
        CountDownLatch cleaned = new CountDownLatch(1);
        make(object -> Cleaner.create().register(object, cleaned::countDown));
        System.gc();
        cleaned.await();
        System.out.println((queue.remove() == phantom) + " " + phantom.refersTo(null));
        strong.clear();
        System.out.println(strong.get() + " " + queue.poll());
        Reference.reachabilityFence(kept);
    }
}
//> true null true
//> true
//> true true
//> null null
