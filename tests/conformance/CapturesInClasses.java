// rules: D8 M4 N2 M3 E1
import byval.Boxed;
import java.util.function.*;

class Main {
    _ByValue record Id(int n) {
        class Badge { int n() { return n; } Id owner() { return Id.this; } }
        _ByValue class Silent {}
    }
    static class Wide extends Id.Badge { Wide(Id id) { id.super(); } }
    static class Base {
        final String text;
        Base(@Boxed Id box, Id value) { text = box + " " + value + " " + early(); }
        Base(Id... all) { text = all.length + " ids"; }
        String early() { return ""; }
    }
    static class Generic<T> { final T content; Generic(T content) { this.content = content; } }

    public static void main(String[] args) {
        Id id = new Id(1);
        @Boxed Id nothing = null;
        class Local {
            final int bonus;
            Local() { this(id); }
            Local(Id start) { bonus = start.n() + id.n(); }
            IntSupplier later() { return () -> id.n() + bonus + (nothing == null ? 100 : 0); }
        }
        class Sub extends Local {}
        Supplier<Local> maker = Sub::new;
        System.out.println(maker.get().later().getAsInt());
        System.out.println(new Base(nothing, id) { @Override String early() { return "sees " + id; } }.text);
        System.out.println(new Base(id, id, id) {}.text + " " + new Generic<Id>(null) {}.content);
        System.out.println(new Wide(id).n() + " " + id.new Badge() { int twice() { return 2 * n(); } }.twice() + " " + id.new Badge().owner());
        try { nothing.new Badge(); } catch (NullPointerException e) { System.out.println("no null owner"); }
        System.out.println((id.new Silent() == new Id(1).new Silent()) + " " + (id.new Silent() == new Id(2).new Silent()));
        _ByValue class Closure { int get() { return id.n() + (nothing == null ? 0 : 1); } }
        System.out.println(new Closure().get() + " " + (new Closure[1])[0].get());
    }
}
//> 103
//> null Id[n=1] sees Id[n=1]
//> 3 ids null
//> 1 2 Id[n=1]
//> no null owner
//> true false
//> 1 0
