import java.util.Arrays;
import java.util.function.BinaryOperator;

/** The side that plain javac compiles, to which a `Point` is an ordinary record. */
public class Client {
    record Labeled(Library.Point point, String label) {}

    static class Larger extends Library.Shape implements Library.Mover {
        Library.Point own;

        Larger() { super(new Library.Point(2, 3, "larger")); }
        @Override public Library.Point grow(Library.Point by) { return super.grow(by).plus(by); }
        @Override public Library.Point move(Library.Point from, double by) { return from.plus(new Library.Point((int) by, 0, null)); }
    }

    static void refused(Runnable action) {
        try { action.run(); System.out.print("accepted "); } catch (NullPointerException e) { System.out.print("refused "); }
    }

    public static void main(String[] args) {
        Library.Point point = new Library.Point(4, 5, "p");
        BinaryOperator<Library.Point> plus = Library.Point::plus;
        System.out.println(plus.apply(point, Library.Point.UNIT) + " " + point.compareTo(point) + " " + new Labeled(point, "l"));

        Larger larger = new Larger();
        System.out.println(Library.drive((Library.Shape) larger) + " " + Library.Shape.last.x() + " " + Library.drive((Library.Mover) larger));
        System.out.println(Library.drive((from, by) -> from.plus(point)) + " " + larger.twice(point));

        System.out.println(larger.whole + " " + larger.maybe + " " + larger.own);
        larger.corner = larger.whole = larger.maybe = point;
        System.out.println(larger.corner.equals(point) + " " + larger.whole.equals(point) + " " + (larger.maybe == point));

        Library.Point[] row = Library.row(3), own = new Library.Point[1];
        row[0] = point;
        row[2] = Library.Point.UNIT;
        Arrays.sort(row);
        System.out.println(row[0] + " " + Library.last(row) + " " + Library.last(point, row[1]) + " " + own[0]);

        refused(() -> larger.corner = null);
        refused(() -> larger.whole = null);
        refused(() -> row[0] = null);
        refused(() -> point.plus(null));
        refused(() -> new Library.Shape(null));
        refused(() -> Library.drive((from, by) -> null));
        refused(() -> larger.maybe = null);
        System.out.println(larger.corner);
    }
}
//> Point[x=5, y=6, name=p] 0 Labeled[point=Point[x=4, y=5, name=p], label=l]
//> Point[x=4, y=5, name=larger] 4 Point[x=40003, y=1, name=unit]
//> Point[x=80009, y=100011, name=unit] Point[x=6, y=5, name=p]
//> Point[x=0, y=0, name=null] null null
//> true true true
//> Point[x=0, y=0, name=null] Point[x=4, y=5, name=p] Point[x=1, y=1, name=unit] Point[x=0, y=0, name=null]
//> refused refused refused refused refused refused accepted Point[x=4, y=5, name=p]
