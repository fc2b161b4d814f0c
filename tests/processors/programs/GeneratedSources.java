// Sources that take a value class for an ordinary one keep the meaning that they have in Java.
import byval.Boxed;
import java.util.List;
import java.util.Map;

@Boilerplate.Source(name = "Access", text = """
        import java.util.*;
        import java.util.function.*;
        class Access extends Shape {
            interface Getter { Point get(Stop stop); }
            record View(Point at, Point hint) {}
            static class Holder {
                final Point held;
                Holder(Point held) { this.held = held; }
            }
            private Point cached;

            static Point hint(Stop stop) { Point hint = stop.hint; return hint; }
            static void hint(Stop stop, Point hint) { stop.hint = hint; }
            static Point at(Stop stop) { return stop.at; }
            static Point lookUp(Map<String, Object> map) { return (Point) map.get("absent"); }
            static Point first(List<Point> points) { for (Point point : points) return point; throw new Error(); }
            static View view(Stop stop) { return new View(stop.at, stop.hint); }
            static Point hint(View view) { return switch (view) { case View(Point at, Point hint) -> hint; }; }
            static Holder holder(Stop stop) { return new Holder(stop.hint) {}; }
            static Getter lambda() { return stop -> stop.hint; }
            static Function<Point, String> reference() { return Access::name; }
            static String name(Point point) { return String.valueOf((Object) point); }
            Point lazy() { if (cached == null) cached = new Point(5, 5); return cached; }

            @Override Point corner(Point near) { if (near == null) return null; return near; }
            @Override Point centre(Point near) { return near; }
            @Override Point none() { return null; }
        }""")
class Main {
    public static void main(String[] args) {
        Stop stop = new Stop();
        Access.hint(stop, null);
        System.out.println(Access.hint(stop) + " " + Access.lookUp(Map.of()) + " " + Access.holder(stop).held);
//> null null null
        System.out.println(Access.view(stop) + " " + Access.hint(Access.view(stop)));
//> View[at=Point[x=0, y=0], hint=null] null
        System.out.println(Access.lambda().get(stop) + " " + Access.reference().apply(null));
//> null null
        System.out.println(Access.first(java.util.Collections.singletonList(null)) + " " + new Access().lazy());
//> null Point[x=5, y=5]
        System.out.println((Object) Access.at(stop) == (Object) Access.at(stop));
//> false
        Shape shape = new Access();
        System.out.println(shape.corner(new Point(1, 1)) + " " + shape.centre(null));
//> Point[x=1, y=1] null
        try {
            shape.none();
        } catch (NullPointerException e) {
            System.out.println("a plain result is never null");
        }
//> a plain result is never null
    }
}

_ByValue record Point(int x, int y) {}

class Stop {
    Point at;
    @Boxed Point hint;
}

abstract class Shape {
    abstract Point corner(Point near);
    abstract @Boxed Point centre(@Boxed Point near);
    abstract Point none();
}
