// rules: C1 D2 E3 E5
import java.lang.reflect.*;
import java.util.*;

class Main {
    _ByValue record Point(int x, int y) {}
    _ByValue record Box(Point corner, @byval.Boxed Point other, List<Point> rest) {}

    public static void main(String[] args) throws Exception {
        System.out.println(Box.class.isRecord() + " " + Arrays.toString(Box.class.getInterfaces()) + " " + Box.class.getAnnotations().length);
        for (RecordComponent part : Box.class.getRecordComponents()) System.out.println(part.getName() + ": " + part.getGenericType().getTypeName());
        System.out.println(Arrays.stream(Point.class.getDeclaredMethods()).filter(m -> !m.isSynthetic()).map(Method::getName).sorted().toList());
        System.out.println(Arrays.stream(Point.class.getDeclaredConstructors()).filter(c -> !c.isSynthetic()).count() + " " + Point.class.getDeclaredFields().length);
        Box box = Box.class.getDeclaredConstructor(Point.class, Point.class, List.class).newInstance(new Point(1, 2), null, null);
        System.out.println(Box.class.getRecordComponents()[0].getAccessor().invoke(box) + " " + Point.class.isInstance(box.corner()));
    }
}
//> true [] 0
//> corner: Main$Point
//> other: Main$Point
//> rest: java.util.List<Main$Point>
//> [clone, equals, hashCode, toString, x, y]
//> 1 2
//> Point[x=1, y=2] true
