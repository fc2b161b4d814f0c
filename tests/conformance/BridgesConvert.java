// rules: N3 B1 B3 D5
import byval.Boxed;
import java.util.function.*;

class Main {
    interface Named {}
    _ByValue record Id(int n) implements Named {}
    static class Cell<T> {
        T content;
        public T get() { return content; }
        public void set(T content) { this.content = content; }
    }
    interface IdSlot { Id get(); void set(Id id); }
    static class Inherits extends Cell<Id> implements IdSlot {}
    static class Plain extends Cell<Id> { @Override public void set(Id id) { super.set(new Id(id.n() + 1)); } }
    static class Nullable extends Cell<Id> { @Override public void set(@Boxed Id id) { super.set(id); } }
    static class Maker { Named make() { return null; } }
    static class IdMaker extends Maker { Id kept = new Id(3); @Override Id make() { return kept; } }
    interface Step extends UnaryOperator<Id> { @Override Id apply(Id id); }

    static String kind(Object o) { return "object"; }
    static String kind(Named n) { return "named"; }

    public static void main(String[] args) {
        IdSlot slot = new Inherits();
        try { slot.get(); } catch (NullPointerException e) { System.out.println("no null result"); }
        slot.set(new Id(1));
        System.out.println(slot.get() + " " + kind(slot.get()));
        Cell<Id> plain = new Plain(), nullable = new Nullable();
        plain.set(new Id(1));
        nullable.set(null);
        try { plain.set(null); } catch (NullPointerException e) { System.out.println(plain.get() + " " + nullable.get()); }
        Maker maker = new IdMaker();
        System.out.println(maker.make() + " " + (maker.make() == maker.make()));
        Step step = id -> new Id(id.n() * 2);
        Function<Id, Id> general = step;
        System.out.println(step.apply(new Id(2)) + " " + general.andThen(step).apply(new Id(2)));
        try { general.apply(null); } catch (NullPointerException e) { System.out.println("no null argument"); }
    }
}
//> no null result
//> Id[n=1] named
//> Id[n=2] null
//> Id[n=3] false
//> Id[n=4] Id[n=8]
//> no null argument
