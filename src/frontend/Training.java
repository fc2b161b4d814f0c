// Compiled once, while the JVM records what javac and the plugin load. It should touch what typical programs do.
import byval.Boxed;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class Training {
    sealed interface Shape permits Point, Path {
        default String name() { return getClass().getSimpleName(); }
    }

    _ByValue record Point(int x, double y) implements Shape, Comparable<Point> {
        @Override public int compareTo(Point other) { return Integer.compare(x, other.x); }
    }

    static _ByValue class Path implements Shape {
        Point start = __MakeValue(0, 0);
        @Boxed Path rest;
        String label;

        Path(@Boxed Path rest) {
            this.rest = rest;
            label = rest == null ? "end" : rest.name();
        }
    }

    record Pair<T>(T left, T right) {}

    enum Turn { LEFT, RIGHT }

    static int measure(Shape shape, Turn turn) {
        int sign = switch (turn) { case LEFT -> -1; case RIGHT -> 1; };
        return switch (shape) {
            case Point(int x, var y) when y > 0 -> sign * x;
            case Point point -> measure(new Path(null), turn);
            case Path path -> path.start == new Point(1, 2) ? 1 : 0;
        };
    }

    public static void main(String[] args) throws Exception {
        Point[] points = new Point[4];
        List<Point> list = new ArrayList<>(Arrays.asList(points));
        list.add(__MakeValue(1, 2));
        Map<Integer, List<Point>> byX = list.stream().filter(p -> p.y() >= 0).collect(Collectors.groupingBy(Point::x));
        Supplier<Object> first = new Supplier<>() {
            public Object get() { return new Pair<>(points[0], list.get(0)); }
        };
        try (Scanner input = new Scanner("1")) {
            for (var point : points) System.out.println(point + " " + byX + first.get());
            for (long i = 0; i < input.nextInt(); i++) System.out.printf("%d%n", i);
        } catch (IllegalStateException | NoSuchElementException e) {
            throw new RuntimeException(e);
        }
    }
}
