// Touches each attribute and marker, and gives an optimizer something to inline and a parameter to remove.
import byval.Boxed;
import byval.ByValue;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.UnaryOperator;

public class Main {
    @ByValue
    static class Point {
        int x;
        int y;

        Point(int x, int y) {
            this.x = x;
            this.y = y;
        }

        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    static _ByValue class Line {
        Point from;
        @Boxed Point hint;

        Line(Point from, @Boxed Point hint) {
            this.from = from;
            this.hint = hint;
        }
    }

    static _ByValue class Stamp {
        int time;

        Stamp(int time) { this.time = time; }
    }

    static Point origin;
    volatile Stamp stamp;

    static boolean isBox(int unused, Point point, @Boxed Point box, Object candidate) {
        return point.x >= 0 && (Object) box == candidate;
    }

    public static void main(String[] args) {
        Point[] points = new Point[3];
        Point sum = origin;
        for (int i = 0; i < points.length; i++) {
            points[i] = new Point(i, args.length);
            sum = i % 2 == 0 ? sum.plus(points[i]) : points[i];
        }
        Line[] lines = new Line[2];
        lines[1] = new Line(sum, null);
        @Boxed Point box = sum;
        UnaryOperator<Point> step = point -> point.plus(points[1]);
        System.out.println(step.apply(sum) + " " + lines[0] + " " + (lines[1].from == new Point(3, 0)));
        System.out.println(isBox(1, sum, box, box) + " " + isBox(2, origin, box, args));

        Main main = new Main();
        main.stamp = new Stamp(1);
        var stamp = AtomicReferenceFieldUpdater.newUpdater(Main.class, Stamp.class, "stamp");
        System.out.println(stamp.compareAndSet(main, stamp.get(main), new Stamp(2)) + " " + main.stamp.time);
        try {
            ((Object[]) points)[0] = null;
            System.out.println("boxed");
        } catch (NullPointerException e) {
            System.out.println("flat");
        }
    }
}
