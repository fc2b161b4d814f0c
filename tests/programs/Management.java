import java.lang.management.*;
import java.util.concurrent.CountDownLatch;
import javax.management.ObjectName;

// The management beans for memory, threads and the runtime.
public class Management {
    static Thread lockBoth(Object first, Object second, CountDownLatch ready) {
        return Thread.ofPlatform().daemon().start(() -> {
            synchronized (first) {
                ready.countDown();
                while (ready.getCount() > 0) {
                    Thread.yield();
                }
                synchronized (second) {
                    System.out.println("no deadlock");
                }
            }
        });
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(gc -> gc.getCollectionCount()).sum();
    }

    public static void main(String[] args) throws Exception {
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        System.out.println(heap.getUsed() > 0 && heap.getMax() == Runtime.getRuntime().maxMemory());
        long before = collections();
        System.gc();
        System.out.println(collections() > before);
        System.out.println(ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(p -> p.getUsage() != null));

        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println(runtime.getPid() == ProcessHandle.current().pid() && runtime.getUptime() > 0);
        System.out.println(ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 100);

        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = threads.getCurrentThreadAllocatedBytes();
        byte[] block = new byte[1 << 20];
        System.out.println(threads.getCurrentThreadAllocatedBytes() - allocated >= block.length);
        System.out.println(threads.getCurrentThreadCpuTime() > 0 && threads.getThreadCount() > 1);

        CountDownLatch ready = new CountDownLatch(2);
        Thread one = lockBoth(heap, runtime, ready);
        Thread other = lockBoth(runtime, heap, ready);
        while (threads.findDeadlockedThreads() == null) {
            Thread.sleep(1);
        }
        ThreadInfo info = threads.getThreadInfo(one.threadId(), 1);
        System.out.println(info.getThreadState() + " " + (info.getLockOwnerId() == other.threadId()));
        System.out.println(info.getBlockedCount() > 0);

        var lock = new java.util.concurrent.locks.ReentrantLock();
        lock.lock();
        Thread.sleep(1);
        synchronized (block) {
            ThreadInfo own = threads.getThreadInfo(new long[] {Thread.currentThread().threadId()}, true, true)[0];
            System.out.println(own.getLockedMonitors()[0].getClassName() + " " + own.getLockedMonitors().length);
            System.out.println(own.getLockedSynchronizers()[0].getClassName() + " " + (own.getWaitedCount() > 0));
        }
        lock.unlock();
        System.out.println(ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecVersion"));
    }
}
//> true
//> true
//> true
//> true
//> true
//> true
//> true
//> BLOCKED true
//> true
//> [B 1
//> java.util.concurrent.locks.ReentrantLock$NonfairSync true
//> 25
