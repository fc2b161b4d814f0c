import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.function.*;

/** Every kind of method reference, the conversions around it, and the class that results. */
public class Lambdas {
    interface Marker {}
    interface Generic<T> { T twice(T t); }
    interface Specific { String twice(String s); }
    interface Both extends Generic<String>, Specific {}
    interface Greeter {
        private String secret() { return "secret"; }
        static String plain() { return "plain"; }
        default String greet() { return "hello"; }
        default Supplier<String> all() { return () -> secret() + " " + greet(); }
    }
    interface Lazy { Object NOTE = note(); void run(); default void more() {} }
    static class Base { protected String name() { return "base"; } }
    static class Derived extends Base implements Greeter {
        @Override protected String name() { return "derived"; }
        Supplier<String> inherited() { return super::name; }
    }

    static Object note() { System.out.println("interface initialized"); return ""; }
    static long widen(long n) { return n + 1; }
    static double half(double x) { return x / 2; }
    static <T> T same(T t) { return t; }
    static Runnable constant() { return () -> {}; }
    static IntSupplier capturing(int n) { return () -> n; }

    @SuppressWarnings("unchecked")
    static <T> T roundTrip(T object) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(object); }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) throws Exception {
        byte b = -1; char c = 'c'; long l = 1L << 40; float f = 1.5f; double d = -0.0; boolean z = true; int[] a = {7};
        System.out.println(((Supplier<String>) () -> "" + b + c + l + f + d + z + a[0]).get());
        System.out.println((constant() == constant()) + " " + (capturing(1) == capturing(1)));

        Function<Integer, Long> unboxed = Lambdas::widen;
        Function<Character, Object> fromChar = Lambdas::half;
        IntToDoubleFunction widened = Lambdas::widen;
        IntUnaryOperator generic = Lambdas::same;
        ToLongFunction<String> length = String::length;
        Predicate<Boolean> truth = Lambdas::same;
        LongConsumer dropped = Lambdas::widen;
        dropped.accept(1);
        System.out.println(unboxed.apply(1) + " " + fromChar.apply('b') + " " + widened.applyAsDouble(2) + " "
                + generic.applyAsInt(3) + " " + length.applyAsLong("four") + " " + truth.test(true));
        IntFunction<int[]> array = int[]::new;
        Function<String, StringBuilder> builder = StringBuilder::new;
        Function<Greeter, String> viaInterface = Greeter::greet, objectMethod = Greeter::toString;
        Function<Derived, String> viaClass = Derived::greet;
        UnaryOperator<int[]> copy = int[]::clone;
        Supplier<String> plain = Greeter::plain;
        System.out.println(array.apply(2).length + " " + builder.apply("ab").reverse() + " " + copy.apply(a)[0] + " " + plain.get());
        System.out.println(viaInterface.apply(new Derived()) + " " + viaClass.apply(new Derived()) + " " + new Derived().all().get()
                + " " + new Derived().inherited().get() + " " + objectMethod.apply(new Derived()).startsWith("Lambdas$Derived@"));
        try { unboxed.apply(null); } catch (NullPointerException e) { System.out.println("null is not an int"); }
        try { ((Function) unboxed).apply("1"); } catch (ClassCastException e) { System.out.println("nor is a string"); }

        Both both = s -> s + s;
        System.out.println(((Generic<String>) both).twice("a") + ((Specific) both).twice("b"));
        Object marked = (Runnable & Marker & Serializable) () -> {};
        System.out.println(Arrays.toString(marked.getClass().getInterfaces()));
        Lazy lazy = () -> {};
        System.out.println("after the lambda " + (lazy != null));

        Class<?> type = capturing(1).getClass();
        System.out.println(type.isHidden() + " " + type.isSynthetic() + " " + type.getName().startsWith("Lambdas$$Lambda/0x") + " "
                + type.getNestHost() + " " + (type.getProtectionDomain() == Lambdas.class.getProtectionDomain()));
        for (Class<?> each : List.of(type, constant().getClass())) {
            System.out.println(Arrays.stream(each.getDeclaredFields()).map(field -> field.getName()).toList() + " "
                    + Arrays.stream(each.getDeclaredMethods()).map(method -> method.getName()).toList());
        }
        Supplier<Throwable> failure = () -> new Throwable();
        System.out.println(failure.get().getStackTrace()[1].getMethodName());
        Supplier<MethodHandles.Lookup> lookup = MethodHandles::lookup;
        System.out.println(lookup.get().lookupClass().getNestHost());

        System.out.println(roundTrip((Supplier<String> & Serializable) () -> "" + c + l + d + a[0]).get());
        System.out.println(roundTrip(Comparator.comparing((Function<String, Integer> & Serializable) String::length)).compare("ab", "c"));
        System.out.println(roundTrip((Function<String, StringBuilder> & Serializable) StringBuilder::new).apply("made"));
        System.out.println(roundTrip((Function<Greeter, String> & Serializable) Greeter::greet).apply(new Derived()));
        try { roundTrip(constant()); } catch (NotSerializableException e) { System.out.println("not serializable"); }
    }
}
//> -1c10995116277761.5-0.0true7
//> true false
//> 2 49.0 3.0 3 4 true
//> 2 ba 7 plain
//> hello hello secret hello base true
//> null is not an int
//> nor is a string
//> aabb
//> [interface java.lang.Runnable, interface Lambdas$Marker, interface java.io.Serializable]
//> interface initialized
//> after the lambda true
//> true true true class Lambdas true
//> [arg$1] [getAsInt]
//> [] [run]
//> main
//> class Lambdas
//> c1099511627776-0.07
//> 1
//> made
//> hello
//> not serializable
