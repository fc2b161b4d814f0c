// rules: B1 B3 B4 N2 A2 M3
import byval.Boxed;
import java.util.*;
import java.util.function.*;

class Main {
    _ByValue record Vec(int x) {
        Vec twice() { return new Vec(2 * x); }
        static Vec sum(Vec... all) { int n = 0; for (Vec v : all) n += v.x; return new Vec(n); }
    }
    _ByValue class Near { int n; Near(int n) { this.n = n; } }
    interface Op { Vec apply(Vec v); }
    interface Both { Object apply(Vec a, Vec b); }
    static <T> T same(T t) { return t; }
    static @Boxed Vec none(Vec v) { return null; }

    IntFunction<Near> near() { return Near::new; }

    public static void main(String[] args) {
        Vec one = new Vec(1);
        Op identity = Main::same, twice = Vec::twice, lost = Main::none;
        System.out.println(identity.apply(one) + " " + twice.apply(one));
        try { lost.apply(one); } catch (NullPointerException e) { System.out.println("null is not a result"); }
        Both sum = Vec::sum, list = Arrays::asList, equal = Object::equals;
        BiFunction<Vec, Vec, List<Vec>> nullable = Arrays::asList;
        System.out.println(sum.apply(one, one) + " " + list.apply(one, one) + " " + equal.apply(one, one) + " " + nullable.apply(one, null));
        IntFunction<Vec[]> array = Vec[]::new;
        UnaryOperator<Vec[]> copy = Vec[]::clone;
        System.out.println(Arrays.toString(copy.apply(array.apply(2))) + " " + new Main().near().apply(3));
        @Boxed Vec box = null;
        try { Supplier<Vec> bound = box::twice; } catch (NullPointerException e) { System.out.println("bound at once"); }
        Supplier<String> text = one::toString;
        Supplier<Class<?>> type = one::getClass;
        Consumer<Vec> dropped = Vec::twice;
        dropped.accept(one);
        System.out.println(text.get() + " " + type.get().getSimpleName());
    }
}
//> Vec[x=1] Vec[x=2]
//> null is not a result
//> Vec[x=2] [Vec[x=1], Vec[x=1]] true [Vec[x=1], null]
//> [Vec[x=0], Vec[x=0]] Near[n=3]
//> bound at once
//> Vec[x=1] Vec
