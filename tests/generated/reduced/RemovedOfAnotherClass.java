import static generated.Support.*;

/** Where a removed object meets code for another class, that code is dead, and its accesses are not to the object's fields. */
public class RemovedOfAnotherClass implements Runnable {
    static final class Number {
        int low = 5, high = 7;
    }

    static final class Real {
        double x = 0.5;
    }

    static Object kept;

    static long update(Cell<Object> cell) {
        if (cell.content instanceof Real real) {
            real.x += round;
        }
        kept = cell.content;
        return kept instanceof Number number ? number.low + 3 * number.high : bits(((Real) kept).x);
    }

    static long fresh() {
        Cell<Object> cell = new Cell<>(new Number());
        synchronized (cell) {
            return update(cell);
        }
    }

    public void run() {
        mix(update(new Cell<>(new Real())));
        mix(fresh());
    }
}
