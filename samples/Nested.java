// Values inside values, and inside objects, are stored in place: a Window is one object that holds four ints and a
// reference. `byval layout samples/Nested.java` draws it.
public class Nested {
    _ByValue record Point(int x, int y) {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    _ByValue record Rectangle(Point corner, Point size) {
        Rectangle movedBy(Point offset) {
            return new Rectangle(corner.plus(offset), size);
        }
    }

    static class Window {
        String title = "untitled";
        Rectangle frame;
    }

    public static void main(String[] args) {
        // A field starts as the default value, with zeros all the way down. It is never null.
        Window window = new Window();
        System.out.println(window.title + ": " + window.frame);

        // Assignment copies, so replacing the field leaves the earlier value alone.
        window.frame = new Rectangle(new Point(10, 20), new Point(640, 480));
        Rectangle before = window.frame;
        window.frame = window.frame.movedBy(new Point(5, 5));
        System.out.println("from " + before.corner() + " to " + window.frame.corner());

        // == compares nested values by their fields too.
        System.out.println("back again: " + (window.frame.movedBy(new Point(-5, -5)) == before));
    }
}
//> untitled: Rectangle[corner=Point[x=0, y=0], size=Point[x=0, y=0]]
//> from Point[x=10, y=20] to Point[x=15, y=25]
//> back again: true
