// rules: D8 D1 M2 E1 N2
import byval.Boxed;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

class Main {
    _ByValue record Id(int n) {}
    static final Supplier<Object> MADE = () -> { _ByValue record Once(Id id) {} return new Once(__MakeValue(1)); };

    public static void main(String[] args) {
        Id base = new Id(10);
        System.out.println(Stream.of(1, 2).map(n -> {
            _ByValue class Shifted {
                int by = 5;
                IntSupplier later() { return () -> base.n() + n + by; }
            }
            Shifted shifted = __MakeValue();
            Function<Shifted, Boolean> same = other -> other == shifted;
            return shifted.later().getAsInt() + " " + same.apply(new Shifted()) + " " + same.apply(null);
        }).collect(Collectors.toList()));
        System.out.println(MADE.get());
        List<Id> ids = Arrays.asList(base, null);
        for (var id : ids) {
            Runnable outer = () -> {
                Id plain = id == null ? base : id;
                @Boxed Id box = id;
                Runnable inner = () -> System.out.println(plain + " " + box + " " + id);
                inner.run();
            };
            outer.run();
        }
        if (ids.get(0) instanceof Id id && ids.get(1) instanceof @Boxed Id _ == false) ((Runnable) () -> System.out.println(id)).run();
    }
}
//> [16 true false, 17 true false]
//> Once[id=Id[n=1]]
//> Id[n=10] Id[n=10] Id[n=10]
//> Id[n=10] null null
//> Id[n=10]
