// rules: D5 B4 N3 B1
import java.io.Serializable;
import java.util.*;
import java.util.function.*;

class Main {
    interface Monoid<T extends Monoid<T>> {
        T plus(T other);
        default T times(int n) { return repeat(self(), n); }
        T self();
        private T repeat(T part, int n) { return n == 1 ? part : part.plus(repeat(part, n - 1)); }
    }
    _ByValue record Sum(int n) implements Monoid<Sum>, IntSupplier, Cloneable {
        public Sum plus(Sum other) { return new Sum(n + other.n); }
        public Sum self() { return this; }
        public int getAsInt() { return times(2).n; }
    }
    interface Generic<T> { T apply(T t); }
    interface Exact { Sum apply(Sum s); }
    interface Both extends Generic<Sum>, Exact { @Override Sum apply(Sum s); }
    abstract static class Base { abstract Sum make(); final int twice() { return make().getAsInt(); } }

    static <T extends Monoid<T> & IntSupplier> int total(List<? extends T> parts) {
        T sum = parts.get(0);
        for (T part : parts.subList(1, parts.size())) sum = sum.plus(part);
        return sum.getAsInt();
    }

    public static void main(String[] args) {
        Sum one = new Sum(1);
        System.out.println(one.times(3) + " " + total(List.of(one, one.clone(), new Sum(5))));
        Both both = s -> s.plus(one);
        Generic<Sum> generic = both;
        Exact exact = both, marked = (Exact & Serializable) one::plus;
        System.out.println(generic.apply(one) + " " + exact.apply(one) + " " + marked.apply(one));
        System.out.println(new Base() { Sum make() { return one; } }.twice() + " " + ((Monoid<Sum> & IntSupplier) one).getAsInt());
    }
}
//> Sum[n=3] 14
//> Sum[n=2] Sum[n=2] Sum[n=2]
//> 2 2
