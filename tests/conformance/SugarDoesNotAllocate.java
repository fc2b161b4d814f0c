// rules: S1 B4 E1 E3
// flat-only
// counts-collections
// Every construct here is desugared by the compiler, and none of the results may box.
import java.lang.ref.WeakReference;

class Main {
    _ByValue record Part(long a, double b) implements AutoCloseable { public void close() {} }
    _ByValue record Whole(Part left, Part right) {
        _ByValue class View { long sum() { return left.a() + right.a(); } }
    }
    interface Op { Part apply(Part p); }
    static Part flip(Part p) { return new Part(-p.a(), p.b()); }

    static long run(Whole[] wholes, Op captured, Op reference, int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            for (var whole : wholes) {
                if (whole instanceof Whole(Part(long a, var b), Part right) && right != whole.left()) sum += a;
                try (Part part = captured.apply(reference.apply(whole.left()))) { sum += part.a(); }
                Part chosen = switch (i & 1) { case 0 -> whole.left(); default -> (Part) whole.right().clone(); };
                sum += whole.new View().sum() + (whole.equals(wholes[0]) ? 1 : 0) + (whole.hashCode() & 0) + (chosen.a() & 0);
            }
        }
        return sum;
    }

    static long used() { return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory(); }

    public static void main(String[] args) {
        Whole[] wholes = {new Whole(new Part(1, 0), new Part(2, 0))};
        Part offset = new Part(10, 0);
        Op captured = p -> new Part(p.a() + offset.a(), 0), reference = Main::flip;
        run(wholes, captured, reference, 2);
        System.gc();
        var canary = new WeakReference<>(new Object());
        long before = used();
        long sum = run(wholes, captured, reference, 500_000);
        long grown = used() - before;
        System.out.println(sum + ", no collection: " + !canary.refersTo(null) + ", under 4 MB: " + (grown < 4 << 20));
    }
}
//> 7000000, no collection: true, under 4 MB: true
