import byval.Boxed;

/** The side that is compiled with knowledge of values. */
public class Library {
    public _ByValue record Point(int x, long y, String name) implements Comparable<Point> {
        public static final Point UNIT = new Point(1, 1, "unit");
        public Point plus(Point other) { return new Point(x + other.x, y + other.y, name); }
        public int compareTo(Point other) { return Integer.compare(x, other.x); }
    }

    public interface Mover {
        Point move(Point from, double by);
        default Point twice(Point from) { return move(move(from, 1), 1); }
    }

    public static class Shape {
        public static Point last;
        public Point corner;
        public volatile Point whole;
        public @Boxed Point maybe;

        public Shape(Point corner) { this.corner = corner; }
        public Point grow(Point by) { return corner.plus(by); }
    }

    public static Point[] row(int length) { return new Point[length]; }

    public static Point drive(Mover mover) {
        Point at = Point.UNIT;
        for (int i = 0; i < 20_000; i++) at = mover.move(at, 2);
        return mover.twice(at);
    }

    public static Point drive(Shape shape) { return last(shape.grow(Point.UNIT)); }

    public static Point last(Point... points) { return Shape.last = points[points.length - 1]; }
}
