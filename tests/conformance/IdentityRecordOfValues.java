// rules: E3 E2 E1 M4
import java.util.*;

class Main {
    _ByValue record Point(int x, int y) {}
    record Line(Point from, Point to) {
        Line { if (from.x() > to.x()) { Point swap = from; from = to; to = swap; } }
        Line(Point only) { this(only, only); }
    }

    public static void main(String[] args) {
        Line line = new Line(new Point(5, 5), new Point(1, 1)), twin = new Line(line.from(), line.to());
        System.out.println(line);
        System.out.println((line == twin) + " " + line.equals(twin) + " " + (line.hashCode() == twin.hashCode()) + " " + (line.to() == twin.to()));
        System.out.println(new HashSet<>(List.of(line, twin, new Line(line.to()))).size());
    }
}
//> Line[from=Point[x=1, y=1], to=Point[x=5, y=5]]
//> false true true true
//> 2
