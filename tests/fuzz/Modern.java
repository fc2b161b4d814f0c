import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Many kinds of constant and attribute in few bytes, to be damaged. */
public class Modern {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note {
        String[] value() default "none";

        Unit unit() default Unit.FOOT;
    }

    enum Unit { FOOT, METRE }

    sealed interface Shape {
        double area();

        default boolean isLarge() {
            return area() > 10;
        }
    }

    _ByValue record Square(@Note float side, Unit unit) implements Shape {
        public double area() {
            return side * side;
        }
    }

    @Note({"a", "b"})
    record Group<T extends Shape>(Square first, List<T> rest) implements Shape {
        public double area() {
            return first.area() + rest.stream().mapToDouble(Shape::area).sum();
        }
    }

    static final String NAME = "caf\u00e9";
    static final long LARGE = 1L << 40;
    static volatile Square last = new Square(1, Unit.FOOT);

    static String describe(@Note(unit = Unit.METRE) Shape shape, int... numbers) throws IllegalStateException {
        return switch (shape) {
            case Square(float side, Unit unit) when unit == Unit.FOOT -> NAME + side + numbers.length;
            case Square square -> square + " " + square.equals(last);
            case Group<?> group -> group.first().unit() + ":" + group.isLarge() + LARGE;
        };
    }

    public static long run() {
        Square base = last;
        IntFunction<Shape> grown = by -> last = new Square(base.side() + by, Unit.values()[by & 1]);
        List<Shape> shapes = new ArrayList<>(List.of(grown.apply(1), grown.apply(2)));
        shapes.add(new Group<>(base, List.copyOf(shapes)));
        StringBuilder text = new StringBuilder();
        Runnable fill = new Runnable() {
            public void run() {
                shapes.forEach(shape -> text.append(describe(shape, 1, 2)));
            }
        };
        fill.run();
        return text.length();
    }
}
