// rules: N2 B1 B3 E6
import byval.Boxed;
import java.io.*;
import java.util.function.*;

class Main {
    _ByValue record Id(int n) implements Serializable {}
    interface Op extends Serializable { Object apply(Id id); }

    static Object roundTrip(Object o) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(o); }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        Predicate<Id> implicit = id -> id == null, viaVar = (var id) -> id == null, explicit = (Id id) -> true;
        System.out.println(implicit.test(null) + " " + viaVar.test(null) + " " + explicit.test(new Id(1)));
        try { explicit.test(null); } catch (NullPointerException e) { System.out.println("a plain parameter unboxes"); }
        Id id = new Id(5);
        Op plain = v -> { Object a = v, b = v; return a == b; };
        Op boxed = (@Boxed Id v) -> { Object a = v, b = v; return a == b ? a : "two"; };
        System.out.println(plain.apply(id) + " " + boxed.apply(id) + " " + (boxed.apply(id) == boxed.apply(id)));
        Function<Id, Function<Id, Supplier<Id>>> curried = a -> b -> () -> b == null ? id : new Id(a.n() + b.n() + id.n());
        System.out.println(curried.apply(id).apply(null).get() + " " + curried.apply(id).apply(id).get());
        Op capturing = v -> v.n() * id.n();
        System.out.println(((Op) roundTrip(capturing)).apply(new Id(3)));
    }
}
//> true true true
//> a plain parameter unboxes
//> false Id[n=5] false
//> Id[n=5] Id[n=15]
//> 15
