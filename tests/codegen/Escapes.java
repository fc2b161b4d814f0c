// Boxes, iterators, locks and handles cost nothing where they do not escape.
import java.lang.invoke.*;
import java.util.*;
import java.util.function.IntUnaryOperator;

class Main {
    interface Shape { int area(); }
    _ByValue record Square(int side) implements Shape { public int area() { return side * side; } }
    record Pair(int number, String text) {}
    static final class Counter { int n; synchronized void add(int k) { n += k; } }

    static final MethodHandle GROW;
    static final VarHandle HITS;
    static Object kept;
    int hits;

    static {
        try {
            var lookup = MethodHandles.lookup();
            var grow = lookup.findStatic(Main.class, "grow", MethodType.methodType(Square.class, Square.class, int.class));
            GROW = MethodHandles.insertArguments(grow, 1, 2);
            HITS = lookup.findVarHandle(Main.class, "hits", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Square grow(Square s, int by) { return new Square(s.side() + by); }

    //? graph 0 New
    //? graph 0 Call
    static int throughInterface(int n) {
        Shape shape = new Square(n);
        return shape.area();
    }

    //? graph 0 New
    //? graph 0 Call
    static int iterate(List<Square> squares) {
        int sum = 0;
        for (Square square : squares) sum += square.side();
        return sum;
    }

    //? graph 0 New
    //? graph 0 Monitor
    static int locked(int n) {
        Counter counter = new Counter();
        counter.add(n);
        counter.add(1);
        return counter.n;
    }

    //? graph 1 New
    //? graph 0 Load
    static int sometimes(int n) {
        Object box = new Square(n);
        int side = ((Square) box).side();
        if (n % 4 == 0) kept = box;
        return side + ((Square) box).side() * 0;
    }

    //? graph 0 New
    //? graph 0 Call
    static int lambda(int n) {
        IntUnaryOperator add = k -> k + n;
        return add.applyAsInt(1);
    }

    //? graph 0 New
    //? graph 0 Call
    static int handle(Square s) throws Throwable { return ((Square) GROW.invokeExact(s)).side(); }

    //? graph 1 Atomic
    //? graph 0 Call
    static int count(Main main) { return (int) HITS.getAndAdd(main, 1); }

    //? graph 0 New
    //? graph 0 Call
    static int records(int n) { return new Pair(n, "a").equals(new Pair(n, "a")) ? new Pair(0, null).hashCode() : -1; }

    public static void main(String[] args) throws Throwable {
        var squares = new ArrayList<>(Collections.nCopies(10, new Square(3)));
        Main main = new Main();
        long total = 0;
        for (int i = 0; i < 3000; i++) {
            total += throughInterface(2) + iterate(squares) + locked(1) + sometimes(i) - i + lambda(4);
            total += handle(new Square(1)) + count(main) - i + records(i);
        }
        System.out.println(total);
    }
}
//> 132000
