// rules: S1
// flat-only
import java.lang.management.ManagementFactory;
import java.util.function.IntSupplier;

// The library's own way of linking any of these would box, and load dozens of classes.
class Main {
    _ByValue record Point(int x, int y) {}
    record Pin(Point at, String label) {}
    enum Side { LEFT, RIGHT }

    static String text(Point p, Object o, Side side) {
        IntSupplier sum = () -> p.x() + p.y();
        IntSupplier saved = (IntSupplier & java.io.Serializable) p::x;
        int kind = switch (o) { case Point q -> 1; case Pin pin when pin.equals(o) -> 2; default -> 3; };
        int hand = switch (side) { case LEFT -> 1; case Side other -> 2; };
        return p + " " + o + " " + sum.getAsInt() + saved.getAsInt() + kind + hand;
    }

    public static void main(String[] args) {
        var classes = ManagementFactory.getClassLoadingMXBean();
        long before = classes.getTotalLoadedClassCount();
        String text = text(new Point(1, 2), new Pin(new Point(3, 4), "pin"), Side.RIGHT);
        long loaded = classes.getTotalLoadedClassCount() - before;
        System.out.println(text);
        System.out.println(loaded < 25);
    }
}
//> Point[x=1, y=2] Pin[at=Point[x=3, y=4], label=pin] 3122
//> true
