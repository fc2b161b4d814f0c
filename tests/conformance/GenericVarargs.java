// rules: A2 A1 N2 B2
import byval.Boxed;
import java.util.*;

class Main {
    interface Named {}
    _ByValue record Id(int n) implements Named {}
    @SafeVarargs static <T> String kind(T... all) { return all.getClass().getSimpleName(); }
    @SafeVarargs static <T extends Named> String named(T... all) { return all.getClass().getSimpleName(); }
    static class Bag<T> { final T[] items; @SafeVarargs Bag(T... items) { this.items = items; } }
    static int sum(Id... ids) { int n = 0; for (Id id : ids) n += id.n(); return n; }

    public static void main(String[] args) {
        Id id = new Id(1);
        @Boxed Id box = new Id(2);
        System.out.println(kind(id, id) + " " + kind(id, null) + " " + kind(id, box) + " " + named(box, id));
        List<Id> list = Arrays.asList(id, box, null);
        System.out.println(list + " " + ((Object) list.get(1) == (Object) box));
        System.out.println(sum(id, box, list.get(0)) + " " + new Bag<>(id, id).items[1].n());
        try { sum(id, list.get(2)); } catch (NullPointerException e) { System.out.println("Id... unboxes"); }
        System.out.println(String.format("%s %s", id, box) + " " + kind(args.length > 0 ? id : null, id));
    }
}
//> Id[] Object[] Object[] Named[]
//> [Id[n=1], Id[n=2], null] true
//> 4 1
//> Id... unboxes
//> Id[n=1] Id[n=2] Object[]
