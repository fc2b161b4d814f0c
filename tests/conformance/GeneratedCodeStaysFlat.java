// rules: S1
// flat-only
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

class Main {
    _ByValue record Vec(double x, double y) {
        Vec plus(Vec other) { return new Vec(x + other.x, y + other.y); }
        Step adding() { return other -> plus(other); }
    }
    record Body(String name, Vec at, Vec speed) {}
    interface Step { Vec apply(Vec v); }
    interface Join { Vec apply(Vec a, Vec b); }
    interface Make { Vec apply(double x, double y); }
    interface Sink { void accept(Vec v); }

    static Vec flip(Vec v) { return new Vec(v.y(), v.x()); }

    public static void main(String[] args) {
        Vec one = new Vec(1, 1);
        Step captured = v -> v.plus(one), bound = one::plus, inside = one.adding(), flipped = Main::flip;
        Join unbound = Vec::plus;
        Make make = Vec::new;
        Sink sink = Main::flip;
        Body a = new Body("a", one, one), b = new Body("a", one, one);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Vec v = one;
        long before = 0, agreed = 0;
        for (int i = 0; i < 21_000; i++) {
            if (i == 1000) before = threads.getCurrentThreadAllocatedBytes();
            v = unbound.apply(flipped.apply(inside.apply(bound.apply(captured.apply(v)))), make.apply(1, 1));
            sink.accept(v);
            if (a.equals(b) && a.hashCode() == b.hashCode()) agreed++;
        }
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println(v + " " + agreed + " " + (allocated < 20_000));
    }
}
//> Vec[x=84001.0, y=84001.0] 21000 true
