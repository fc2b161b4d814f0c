// `Version1.jar` holds what the first release made of this file. Neither may ever change.
import java.util.*;
import java.util.function.*;

public class Version1 {
    interface Shape { double area(); }

    _ByValue record Point(int x, int y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    _ByValue record Box(Point low, Point high, String name) implements Shape {
        public double area() { return (high.x - low.x) * (double) (high.y - low.y); }
    }

    static Point origin;
    volatile Box shared;
    Box own;

    static String label(Point point, Object prefix, @byval.Boxed Point other) { return prefix + " " + point + " " + other; }

    public static void main(String[] args) {
        Box[] boxes = new Box[3];
        for (int i = 1; i < boxes.length; i++) boxes[i] = new Box(origin, new Point(i, 2 * i), "box " + i);
        System.out.println(boxes[0] + " " + (boxes[1].low() == origin));

        Version1 holder = new Version1();
        holder.own = holder.shared = boxes[2];
        Shape shape = holder.shared;
        System.out.println(shape.area() + " " + (holder.own == boxes[2]));

        BinaryOperator<Point> sum = Point::plus;
        List<Point> points = new ArrayList<>(List.of(new Point(1, 2), new Point(3, 4)));
        System.out.println(label(points.stream().reduce(origin, sum), "sum", null));
    }
}
//> Box[low=Point[x=0, y=0], high=Point[x=0, y=0], name=null] true
//> 8.0 true
//> sum Point[x=4, y=6] null
