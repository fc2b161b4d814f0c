import java.lang.invoke.MethodHandles;
import java.util.Arrays;

// Custom loaders, hidden classes, packages and modules.
public class ClassLoaders {
    public static class Plugin implements Runnable {
        @Override
        public void run() {
            System.out.println("hidden " + getClass().isHidden() + ", in " + getClass().getModule().isNamed());
        }
    }

    static class Loader extends ClassLoader {
        Loader() {
            super("plugins", null);
        }

        String attempt(String name, byte[] bytes) {
            try {
                return defineClass(name, bytes, 0, bytes.length).getName();
            } catch (LinkageError | SecurityException e) {
                return e.getClass().getName();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassLoaders.class.getResourceAsStream("ClassLoaders$Plugin.class").readAllBytes();
        Loader loader = new Loader();
        System.out.println(loader.attempt("Other", bytes));
        System.out.println(loader.attempt(null, Arrays.copyOf(bytes, 40)));
        System.out.println(loader.attempt("java.lang.Plugin", bytes));
        System.out.println(loader.attempt(null, bytes));
        System.out.println(loader.attempt(null, bytes));

        Class<?> copy = Class.forName("ClassLoaders$Plugin", true, loader);
        System.out.println((copy == Plugin.class) + " " + (copy.getModule() == loader.getUnnamedModule()));
        ((Runnable) copy.getConstructor().newInstance()).run();
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        System.out.println(hidden.getName().matches("ClassLoaders\\$Plugin/0x\\p{XDigit}+"));
        ((Runnable) hidden.getConstructor().newInstance()).run();

        System.out.println(Class.forName("[[Ljava.lang.String;").getSimpleName() + " " + int[].class.getModule());
        System.out.println(String.class.getPackage() + " " + java.sql.Date.class.getClassLoader().getName());
        Deprecated proxy = Thread.class.getMethod("getId").getAnnotation(Deprecated.class);
        System.out.println(proxy.since() + " " + Arrays.asList(Package.getPackages()).contains(String.class.getPackage()));
        System.out.println(java.util.logging.Level.class.getModule());
        for (String name : new String[] {"java/lang/String", "", "[V", "[", "int", "[Labsent;"}) {
            try {
                System.out.println(Class.forName(name));
            } catch (ClassNotFoundException e) {
                System.out.println("no class '" + name + "'");
            }
        }
    }
}
//> java.lang.NoClassDefFoundError
//> java.lang.ClassFormatError
//> java.lang.SecurityException
//> ClassLoaders$Plugin
//> java.lang.LinkageError
//> false true
//> hidden false, in false
//> true
//> hidden true, in false
//> String[][] module java.base
//> package java.lang platform
//> 19 true
//> module java.logging
//> no class 'java/lang/String'
//> no class ''
//> no class '[V'
//> no class '['
//> no class 'int'
//> no class '[Labsent;'
