// rules: D8 B4 D10 M4
import java.util.function.*;

class Main {
    _ByValue record Base(long n) implements AutoCloseable {
        class Reader {
            final LongSupplier fromInitializer = () -> n + 1;
            final LongSupplier fromConstructor;
            Reader() { fromConstructor = () -> Base.this.n + 2; }
            class Deep { Supplier<Base> owner() { return () -> Base.this; } }
        }
        _ByValue class Step {
            LongSupplier early;
            Step(int by) { early = () -> n + by; }
            _ByValue class Half { long get() { return n + early.getAsLong(); } }
        }
        public void close() { System.out.println("closed " + n); }
        void use() { try (this) { System.out.print(new Reader() { long twice() { return 2 * n; } }.twice() + " "); } }
    }

    public static void main(String[] args) {
        Base base = new Base(10);
        Base.Reader reader = base.new Reader();
        System.out.println(reader.fromInitializer.getAsLong() + " " + reader.fromConstructor.getAsLong() + " " + reader.new Deep().owner().get());
        System.out.println(base.new Step(3).new Half().get());
        base.use();
    }
}
//> 11 12 Base[n=10]
//> 23
//> 20 closed 10
