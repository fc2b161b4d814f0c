import java.util.function.IntSupplier;

// Whoever finds an object, even through a race, finds its final fields set: flat ones, a box's and a lambda's too.
public class FinalFields {
    _ByValue record Pair(double x, double y, int[] cell) {
        static Pair of(int n) { return new Pair(n, -n, new int[] {n}); }

        boolean isSet() { return x > 0 && y == -x && cell[0] == x; }
    }

    static final class Holder {
        final long number;
        final Pair pair;
        final Holder inner;

        Holder(int n, Holder inner) {
            this.number = n;
            this.pair = Pair.of(n);
            this.inner = inner;
        }

        boolean isSet() { return number == pair.x() && pair.isSet() && (inner == null || inner.isSet()); }
    }

    static Holder holder = new Holder(1, null);
    static Object box = Pair.of(1);
    static IntSupplier lambda = () -> 1;

    public static void main(String[] args) throws Exception {
        Race.watch("object", n -> holder = new Holder(n, new Holder(n + 1, null)), () -> holder.isSet());
        Race.watch("object that seldom escapes", n -> {
            Holder made = new Holder(n, new Holder(n + 1, null));
            if (n % 7 == 0) {
                holder = made;
            }
        }, () -> holder.isSet());
        Race.watch("box", n -> box = Pair.of(n), () -> ((Pair) box).isSet());
        Race.watch("lambda", n -> {
            Pair captured = Pair.of(n);
            lambda = () -> captured.isSet() ? 1 : 0;
        }, () -> lambda.getAsInt() == 1);
    }
}
//> object: 0 wrong
//> object that seldom escapes: 0 wrong
//> box: 0 wrong
//> lambda: 0 wrong
