// rules: N2 B1 B3 E1
import java.util.*;
import java.util.stream.*;

class Main {
    _ByValue record Stats(int count, long sum) {
        static final Stats NONE = new Stats(0, 0);
        Stats add(int n) { return new Stats(count + 1, sum + n); }
        Stats merge(Stats o) { return new Stats(count + o.count, sum + o.sum); }
    }

    public static void main(String[] args) {
        Stats all = IntStream.rangeClosed(1, 1000).boxed().parallel().reduce(Stats.NONE, Stats::add, Stats::merge);
        System.out.println(all + " " + (Stream.<Stats>empty().findAny().orElse(null) == null));
        Map<Boolean, Stats> halves = IntStream.rangeClosed(1, 10).boxed()
                .collect(Collectors.toMap(n -> n % 2 == 0, Stats.NONE::add, Stats::merge, TreeMap::new));
        System.out.println(halves);
        System.out.println(Optional.of(all).map(s -> s.count() > 5000 ? s : null).orElseGet(() -> __MakeValue(-1, -1)));
        System.out.println(Stream.iterate(Stats.NONE, s -> s != new Stats(3, 3), s -> s.add(1)).mapToLong(Stats::sum).sum());
        System.out.println(Stream.of(1, 2, 3).gather(Gatherers.scan(() -> Stats.NONE, Stats::add)).toList().getLast());
    }
}
//> Stats[count=1000, sum=500500] true
//> {false=Stats[count=5, sum=25], true=Stats[count=5, sum=30]}
//> Stats[count=-1, sum=-1]
//> 3
//> Stats[count=3, sum=6]
