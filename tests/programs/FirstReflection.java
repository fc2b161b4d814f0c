// Reflection is the same before a program has used any lambda or method handle as after.
import java.lang.reflect.*;

class Main {
    public static int seven() { return 7; }
    public static void takes(int number) {}
    public static String caller() { return new Throwable().getStackTrace()[1].getClassName(); }

    public static void main(String[] args) throws Exception {
        System.out.println(Main.class.getMethod("seven").invoke(null) == (Object) 7);
        System.out.println(Main.class.getMethod("caller").invoke(null));
        try {
            Main.class.getMethod("takes", int.class).invoke(null, (Object) null);
        } catch (IllegalArgumentException e) {
            System.out.println(e.getCause().getClass());
        }
        System.out.println(Class.class.getMethod("forName", String.class).invoke(null, "Main"));
    }
}
//> true
//> jdk.internal.reflect.DirectMethodHandleAccessor
//> class java.lang.NullPointerException
//> class Main
