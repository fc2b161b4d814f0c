import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.nio.ByteOrder;
import java.util.*;
import java.util.function.IntBinaryOperator;

/** Method handles of every kind, their combinators, call sites and variable handles. */
public class Handles {
    interface Named { default String name() { return "default"; } }
    static class Base implements Named { String kind() { return "base"; } }
    static class Derived extends Base {
        @Override String kind() { return "derived"; }
        static MethodHandle inherited() throws Exception { return lookup().findSpecial(Base.class, "kind", methodType(String.class), Derived.class); }
    }
    static class Late { static int n = 5; static { System.out.println("initialized"); } }
    interface Attempt { Object run() throws Throwable; }

    byte small; long wide; double real; String text;
    static short shared;

    static int divide(int a, int b) { return a / b; }
    static double many(int a, long b, float c, double d, byte e, char f, short g, boolean h, Object i, long j) { return a + b + c + d + e + f + g + j; }

    static void show(Attempt attempt) {
        try { System.out.println(attempt.run()); } catch (Throwable thrown) { System.out.println(thrown.getClass().getName()); }
    }

    public static void main(String[] args) throws Throwable {
        Lookup lookup = lookup();
        MethodType text = methodType(String.class);
        MethodHandle divide = lookup.findStatic(Handles.class, "divide", methodType(int.class, int.class, int.class));
        show(() -> (int) divide.invokeExact(7, 2) + " " + (long) divide.invoke((byte) 9, Integer.valueOf(2)) + " " + divide.invokeWithArguments(8, 2));
        show(() -> (long) divide.invokeExact(7, 2));
        show(() -> divide.invoke(1, 0));
        show(() -> (int) ((MethodHandle) null).invokeExact());
        show(() -> lookup.findVirtual(Base.class, "kind", text).invoke(new Derived()) + " " + Derived.inherited().invoke(new Derived()));
        show(() -> lookup.findVirtual(Named.class, "name", text).invoke(new Base()) + " " + lookup.findVirtual(Base.class, "name", text).invoke(new Base()));
        show(() -> lookup.findVirtual(List.class, "toString", text).invoke(List.of(1)) + " " + lookup.findVirtual(String.class, "length", methodType(int.class)).invoke("abc"));
        show(() -> lookup.findVirtual(Base.class, "kind", text).invoke(null));
        show(() -> ((int[]) lookup.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[2])).length);
        show(() -> lookup.findConstructor(StringBuilder.class, methodType(void.class, String.class)).invoke("made"));
        show(() -> lookup.revealDirect(lookup.findVirtual(Base.class, "name", text)) + " " + lookup.revealDirect(lookup.findVirtual(List.class, "size", methodType(int.class))));
        show(() -> reflectAs(java.lang.reflect.Method.class, divide).getName());
        show(() -> lookup.findStatic(Handles.class, "missing", text));
        show(() -> lookup.findStatic(Base.class, "kind", text));
        show(() -> lookup.findGetter(Handles.class, "shared", short.class));
        show(() -> lookup.findGetter(Handles.class, "wide", int.class));
        show(() -> publicLookup().findVirtual(Base.class, "kind", text));
        show(() -> lookup.findStatic(Class.class, "forName", methodType(Class.class, String.class)).invoke("Handles$Base"));
        MethodHandle late = lookup.findStaticGetter(Late.class, "n", int.class);
        System.out.println("found");
        show(() -> late.invoke());

        MethodHandle many = lookup.unreflect(Arrays.stream(Handles.class.getDeclaredMethods()).filter(m -> m.getName().equals("many")).findAny().get());
        show(() -> insertArguments(many, 1, 2L, 3f).invoke(1, 4.0, (byte) -5, 'a', (short) -6, true, null, 7L));
        show(() -> catchException(divide, ArithmeticException.class, dropArguments(constant(int.class, -1), 0, Throwable.class)).invoke(1, 0));
        show(() -> permuteArguments(divide, divide.type(), 1, 0).asSpreader(int[].class, 2).invoke(new int[] {2, 10}));
        MethodHandle sum = lookup.findStatic(Integer.class, "sum", divide.type());
        show(() -> countedLoop(constant(int.class, 300), zero(int.class), sum).invoke());
        show(() -> tableSwitch(identity(int.class), insertArguments(sum, 1, 10), insertArguments(sum, 1, 20)).invoke(1));
        show(() -> invoker(divide.type()).invoke(sum, 1, 2) + " " + lookup.findVirtual(MethodHandle.class, "invokeExact", divide.type()).invoke(sum, 3, 4));
        show(() -> lookup.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "b"));
        show(() -> MethodHandleProxies.asInterfaceInstance(IntBinaryOperator.class, sum).applyAsInt(5, 6));
        show(() -> {
            try { return MethodHandle.class.getMethod("invoke", Object[].class).invoke(sum, (Object) args); } catch (Exception e) { throw e.getCause(); }
        });
        for (CallSite site : List.of(new MutableCallSite(sum), new VolatileCallSite(sum))) {
            MethodHandle invoker = site.dynamicInvoker();
            int total = 0;
            for (int i = 0; i < 30_000; i++) {
                if (i == 29_000) site.setTarget(divide);
                total += (int) invoker.invokeExact(6, 3);
            }
            System.out.println(total);
        }

        Handles object = new Handles();
        VarHandle small = lookup.findVarHandle(Handles.class, "small", byte.class), wide = lookup.findVarHandle(Handles.class, "wide", long.class);
        VarHandle real = lookup.findVarHandle(Handles.class, "real", double.class), string = lookup.findVarHandle(Handles.class, "text", String.class);
        VarHandle shared = lookup.findStaticVarHandle(Handles.class, "shared", short.class);
        show(() -> small.compareAndSet(object, (byte) 0, (byte) -3) + " " + small.getAndAdd(object, (byte) 1) + " " + object.small);
        show(() -> wide.getAndBitwiseOr(object, 1L << 50) + " " + wide.compareAndExchange(object, 0, 1) + " " + (long) wide.getAcquire(object));
        show(() -> real.compareAndSet(object, -0.0, 1.0) + " " + real.getAndAdd(object, 2.5) + " " + real.getVolatile(object));
        show(() -> string.getAndSet(object, "a") + " " + string.compareAndSet(object, new String("a"), "b") + " " + object.text);
        show(() -> shared.getAndSet((short) -2) + " " + shared.toMethodHandle(VarHandle.AccessMode.GET).invoke());
        show(() -> string.getAndAdd(object, "a"));
        show(() -> arrayElementVarHandle(long[].class).compareAndSet(new long[1], 1, 0L, 1L));
        show(() -> arrayElementVarHandle(Object[].class).getAndSet(new String[1], 0, 1));
        show(() -> byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN).get(new byte[] {0, 1, 2, 3, 4}, 1));
    }
}
//> 3 4 4
//> java.lang.invoke.WrongMethodTypeException
//> java.lang.ArithmeticException
//> java.lang.NullPointerException
//> derived base
//> default default
//> [1] 3
//> java.lang.NullPointerException
//> 2
//> made
//> invokeVirtual Handles$Base.name:()String invokeInterface java.util.List.size:()int
//> divide
//> java.lang.NoSuchMethodException
//> java.lang.IllegalAccessException
//> java.lang.IllegalAccessException
//> java.lang.NoSuchFieldException
//> java.lang.IllegalAccessException
//> class Handles$Base
//> found
//> initialized
//> 5
//> 103.0
//> -1
//> 5
//> 44850
//> 21
//> 3 7
//> [1, b]
//> 11
//> java.lang.UnsupportedOperationException
//> 263000
//> 263000
//> true -3 -2
//> 0 1125899906842624 1125899906842624
//> false 0.0 2.5
//> null false a
//> 0 -2
//> java.lang.UnsupportedOperationException
//> java.lang.ArrayIndexOutOfBoundsException
//> java.lang.ArrayStoreException
//> 16909060
