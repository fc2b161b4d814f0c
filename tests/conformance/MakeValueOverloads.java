// rules: M2 N2 D6
import byval.Boxed;
import java.util.*;
import java.util.function.*;

class Main {
    _ByValue record Point(int x, int y) {}
    _ByValue record Pair<A, B>(A first, B second) {}
    static class Base { final Point at; Base(Point at) { this.at = at; } Base(String name) { this(__MakeValue(0, name.length())); } }
    static class Derived extends Base { Derived() { super(__MakeValue(7, 7)); } }
    enum Corner { TOP(__MakeValue(0, 9)); final Point at; Corner(Point at) { this.at = at; } }
    _ByValue class Inner { int n; Inner(int n) { this.n = n; } }
    Inner inner = __MakeValue(4);

    static String pick(Object o) { return "object"; }
    static String pick(Point p) { return "point"; }
    static String pick(int n) { return "int"; }
    static int count(Point... points) { return points.length; }
    static <A> A first(Pair<A, Point> pair) { return pair.first(); }
    static Point call(Supplier<Point> source) { return source.get(); }
    static Point apply(IntFunction<Point> source) { return source.apply(5); }

    public static void main(String[] args) {
        boolean no = args.length > 0;
        System.out.println(pick(__MakeValue(1, 2)) + " " + pick((__MakeValue(1, 2))) + " " + pick(no ? __MakeValue(1, 2) : __MakeValue(3, 4)));
        System.out.println(count(__MakeValue(1, 2), __MakeValue(3, 4)) + " " + count(__MakeValue(1, 2)));
        List<Point> list = new ArrayList<>();
        list.add(__MakeValue(1, 1));
        list.add(0, switch (list.size()) { case 1 -> __MakeValue(2, 2); default -> throw new Error(); });
        Consumer<? super Point> sink = list::add;
        sink.accept(__MakeValue(3, 3));
        System.out.println(list);
        @Boxed Point boxed = no ? null : __MakeValue(5, 6);
        Pair<String, Point> pair = __MakeValue("a", new Point(8, 8));
        System.out.println(boxed + " " + pair + " " + first(__MakeValue("b", boxed)).length());
        System.out.println(call(() -> __MakeValue(1, 0)) + " " + apply(n -> { return __MakeValue(n, n); }));
        System.out.println(new Base("abc").at + " " + new Derived().at + " " + Corner.TOP.at + " " + new Main().inner);
        Point[][] grid = {{__MakeValue(1, 9)}, new Point[] {__MakeValue(2, 9)}};
        System.out.println(Arrays.deepToString(grid) + " " + ((Point) (no ? __MakeValue(0, 0) : __MakeValue(6, 6))).x());
        System.out.println(new Base(__MakeValue(4, 2)) {}.at);
    }
}
//> point point point
//> 2 1
//> [Point[x=2, y=2], Point[x=1, y=1], Point[x=3, y=3]]
//> Point[x=5, y=6] Pair[first=a, second=Point[x=8, y=8]] 1
//> Point[x=1, y=0] Point[x=5, y=5]
//> Point[x=0, y=3] Point[x=7, y=7] Point[x=0, y=9] Inner[n=4]
//> [[Point[x=1, y=9]], [Point[x=2, y=9]]] 6
//> Point[x=4, y=2]
