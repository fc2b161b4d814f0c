import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

/** What reflection says about classes and members, and what it does with arrays and calls. */
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER, ElementType.RECORD_COMPONENT})
    @interface Note { String value() default "none"; }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { long value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Numbers { double[] value(); }

    @Note("class") @Numbers({0.5, 2}) static abstract class Sample<T extends Comparable<T>> extends @Use(1L << 40) ArrayList<T> {
        private static final long serialVersionUID = 1;
        @Note protected transient volatile Map<String, @Use(2) T> field;
        private Sample(int... counts) throws java.io.IOException {}
        @Note("method") abstract <E extends Exception> @Use(3) T[] method(@Note("first") T t, long n) throws E;
    }
    sealed interface Shape {}
    record Circle(@Note("radius") double radius, List<String> tags) implements Shape { Circle {} }
    enum Kind implements Shape { ONE }
    interface Attempt { Object run() throws Throwable; }

    static int count;
    private final char letter = "a".charAt(0);
    private Reflection() {}
    private Reflection(int fails) { throw new IllegalStateException(); }
    static double sum(byte b, long l, float f, Object o) { return b + l + f; }

    static void show(Attempt attempt) {
        try { System.out.println(attempt.run()); } catch (Throwable thrown) { System.out.println(thrown.getClass().getName()); }
    }

    static List<String> sorted(Object[] items) { return Arrays.stream(items).map(Object::toString).sorted().toList(); }

    static void members() throws Exception {
        Field field = Sample.class.getDeclaredField("field");
        Method method = Sample.class.getDeclaredMethod("method", Comparable.class, long.class);
        show(() -> Sample.class.toGenericString() + " " + sorted(Sample.class.getAnnotations()) + " " + Sample.class.getAnnotatedSuperclass());
        show(() -> field.toGenericString() + " " + field.getAnnotation(Note.class) + " " + field.getAnnotatedType() + " " + (field.getName() == "field"));
        show(() -> method.toGenericString() + " " + method.getAnnotation(Note.class) + " " + Arrays.deepToString(method.getParameterAnnotations()) + " " + method.getAnnotatedReturnType());
        show(() -> sorted(Sample.class.getDeclaredConstructors()) + " " + Sample.class.getConstructors().length + " " + Note.class.getMethod("value").getDefaultValue());
        RecordComponent[] parts = Circle.class.getRecordComponents();
        show(() -> Arrays.toString(parts) + " " + parts[0].getAnnotation(Note.class) + " " + parts[1].getGenericType() + " " + parts[1].getAccessor());
        show(() -> Arrays.toString(Circle.class.getDeclaredConstructors()[0].getParameters()) + " " + Arrays.toString(method.getParameters()));
        show(() -> int[].class.getDeclaredMethods().length + " " + int.class.getDeclaredFields().length + " " + Sample.class.getRecordComponents());
        show(() -> sorted(Class.class.getDeclaredFields()).stream().anyMatch(name -> name.contains("byval")));
    }

    static void nesting() {
        class Local {}
        Class<?> anonymous = new Object() {}.getClass();
        show(() -> Local.class.getEnclosingMethod() + " " + Local.class.getSimpleName() + " " + Local.class.getDeclaringClass() + " " + anonymous.isAnonymousClass());
        show(() -> Kind.class.getDeclaringClass() + " " + Kind.class.getNestHost() + " " + Kind.class.accessFlags() + " " + int[].class.getNestHost());
        show(() -> sorted(Reflection.class.getDeclaredClasses()) + " " + Kind.class.getNestMembers().length + " " + Kind.class.isNestmateOf(Local.class));
        show(() -> sorted(Shape.class.getPermittedSubclasses()) + " " + Sample.class.getPermittedSubclasses() + " " + Arrays.toString(Kind.class.getEnumConstants()));
    }

    static void arrays() {
        char[] chars = {'a'};
        float[] floats = {0};
        show(() -> Array.get(chars, 0) + " " + Array.getLong(chars, 0) + " " + Array.getDouble(new long[] {-3}, 0) + " " + Array.getLength(chars));
        show(() -> { Array.set(floats, 0, 'b'); float first = floats[0]; Array.setLong(floats, 0, -2); return first + " " + floats[0]; });
        show(() -> Arrays.deepToString((Object[]) Array.newInstance(int[].class, 2, 1)) + " " + Array.newInstance(String.class, 0).getClass());
        for (Attempt wrong : List.<Attempt>of(() -> Array.getShort(chars, 0), () -> Array.get(chars, 1), () -> Array.get("", 0), () -> Array.get(null, 0),
                () -> Array.getInt(new Integer[] {1}, 0), () -> { Array.set(floats, 0, 1.0); return 0; }, () -> { Array.set(new String[1], 0, 1); return 0; },
                () -> { Array.set(floats, 0, null); return 0; }, () -> Array.newInstance(void.class, 1), () -> Array.newInstance(int.class, -1),
                () -> Array.newInstance(int.class), () -> Array.newInstance(int.class, new int[256]), () -> Array.newInstance(int.class, 0, -1))) {
            show(wrong);
        }
    }

    static void calls() throws Exception {
        Method sum = Reflection.class.getDeclaredMethod("sum", byte.class, long.class, float.class, Object.class);
        Method size = Collection.class.getMethod("size");
        show(() -> sum.invoke(null, (byte) -1, 'a', 2L, null) + " " + size.invoke(List.of(1, 2)));
        for (Attempt wrong : List.<Attempt>of(() -> sum.invoke(null, 1, 1, 1, 1), () -> sum.invoke(null), () -> size.invoke(""), () -> size.invoke(null),
                () -> Reflection.class.getDeclaredConstructor(int.class).newInstance(1), () -> Sample.class.getDeclaredConstructors()[0].newInstance(new int[0]))) {
            show(wrong);
        }
        Reflection made = Reflection.class.getDeclaredConstructor().newInstance();
        Field letter = Reflection.class.getDeclaredField("letter"), radius = Circle.class.getDeclaredField("radius");
        AccessibleObject.setAccessible(new Field[] {letter, radius}, true);
        letter.setChar(made, 'z');
        Reflection.class.getDeclaredField("count").set(null, (short) 4);
        show(() -> letter.get(made) + " " + count);
        show(() -> { radius.set(new Circle(1, null), 2.0); return 0; });
    }

    public static void main(String[] args) throws Exception {
        members();
        nesting();
        arrays();
        calls();
    }
}
//> abstract static class Reflection$Sample<T extends java.lang.Comparable<T>> [@Reflection.Note("class"), @Reflection.Numbers({0.5, 2.0})] @Reflection.Use(1099511627776L) java.util.ArrayList<T>
//> protected transient volatile java.util.Map<java.lang.String, T> Reflection$Sample.field @Reflection.Note("none") java.util.Map<java.lang.String, @Reflection.Use(2L) T> true
//> abstract <E extends java.lang.Exception> T[] Reflection$Sample.method(T,long) throws E @Reflection.Note("method") [[@Reflection.Note("first")], []] @Reflection.Use(3L) T[]
//> [private Reflection$Sample(int[]) throws java.io.IOException] 0 none
//> [double radius, java.util.List tags] @Reflection.Note("radius") java.util.List<java.lang.String> public java.util.List Reflection$Circle.tags()
//> [ double radius,  java.util.List<java.lang.String> tags] [T arg0, long arg1]
//> 0 0 null
//> false
//> static void Reflection.nesting() Local null true
//> class Reflection class Reflection [STATIC, FINAL, ENUM] class [I
//> [class Reflection$Circle, class Reflection$Kind, class Reflection$Sample, interface Reflection$Attempt, interface Reflection$Note, interface Reflection$Numbers, interface Reflection$Shape, interface Reflection$Use] 11 true
//> [class Reflection$Circle, class Reflection$Kind] null [ONE]
//> a 97 -3.0 1
//> 98.0 -2.0
//> [[null], [null]] class [Ljava.lang.String;
//> java.lang.IllegalArgumentException
//> java.lang.ArrayIndexOutOfBoundsException
//> java.lang.IllegalArgumentException
//> java.lang.NullPointerException
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.NegativeArraySizeException
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.NegativeArraySizeException
//> 98.0 2
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.IllegalArgumentException
//> java.lang.NullPointerException
//> java.lang.reflect.InvocationTargetException
//> java.lang.InstantiationException
//> z 4
//> java.lang.IllegalAccessException
