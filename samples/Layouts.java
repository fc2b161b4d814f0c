// A million points three ways: as objects, flattened by hand into an int[], and as values.
// The values read like the objects and take the room of the ints. Try `byval compare samples/Layouts.java`.
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.LongSupplier;

public class Layouts {
    static final int COUNT = 1_000_000;

    record ObjectPoint(int x, int y) {}

    _ByValue record Point(int x, int y) {}

    // [ref|ref|...] -> [header|x|y] [header|x|y] ...
    static long objects() {
        ObjectPoint[] points = new ObjectPoint[COUNT];
        for (int i = 0; i < COUNT; i++) points[i] = new ObjectPoint(i, i % 7);
        long sum = 0;
        for (ObjectPoint point : points) sum += point.x() * point.y();
        return sum;
    }

    // [x|y|x|y|...], with the indexing left to you
    static long ints() {
        int[] points = new int[2 * COUNT];
        for (int i = 0; i < COUNT; i++) {
            points[2 * i] = i;
            points[2 * i + 1] = i % 7;
        }
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += points[2 * i] * points[2 * i + 1];
        return sum;
    }

    // [x|y|x|y|...]
    static long values() {
        Point[] points = new Point[COUNT];
        for (int i = 0; i < COUNT; i++) points[i] = new Point(i, i % 7);
        long sum = 0;
        for (Point point : points) sum += point.x() * point.y();
        return sum;
    }

    static void report(String name, LongSupplier way) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        long sum = way.getAsLong();
        long bytes = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println(name + ": sum " + sum);
        // The sizes differ between VMs, so they stay out of the output that `byval compare` checks.
        System.err.println(name + ": " + bytes / COUNT + " bytes a point");
    }

    public static void main(String[] args) {
        report("objects", Layouts::objects);
        report("ints", Layouts::ints);
        report("values", Layouts::values);
    }
}
//> objects: sum 1499999499999
//> ints: sum 1499999499999
//> values: sum 1499999499999
