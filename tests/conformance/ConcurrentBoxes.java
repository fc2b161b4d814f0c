// rules: B2 E2 N2 S4
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicReference;

class Main {
    _ByValue record Tally(int count, long sum) { Tally add(int n) { return new Tally(count + 1, sum + n); } }

    public static void main(String[] args) throws Exception {
        Tally zero = new Tally(0, 0);
        AtomicReference<Tally> total = new AtomicReference<>(zero);
        System.out.println("another box: " + total.compareAndSet(zero, zero) + ", its own: " + total.compareAndSet(total.get(), zero));
        ConcurrentMap<Tally, Tally> byKey = new ConcurrentHashMap<>();
        ThreadLocal<Tally> mine = ThreadLocal.withInitial(() -> zero);
        try (ExecutorService pool = Executors.newFixedThreadPool(3)) {
            List<Future<Tally>> results = new ArrayList<>();
            for (int t = 0; t < 3; t++) {
                results.add(pool.submit(() -> {
                    mine.remove();
                    for (int i = 0; i < 5000; i++) {
                        total.updateAndGet(now -> now.add(2));
                        byKey.compute(new Tally(i & 1, 0), (key, now) -> (now == null ? zero : now).add(1));
                        mine.set(mine.get().add(3));
                    }
                    return mine.get();
                }));
            }
            for (Future<Tally> result : results) System.out.println(result.get());
            System.out.println(CompletableFuture.supplyAsync(total::get, pool).thenApply(t -> t.add(1)).get() + " " + byKey.get(zero));
        }
    }
}
//> another box: false, its own: true
//> Tally[count=5000, sum=15000]
//> Tally[count=5000, sum=15000]
//> Tally[count=5000, sum=15000]
//> Tally[count=15001, sum=30001] Tally[count=7500, sum=7500]
