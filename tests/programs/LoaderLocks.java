// The VM holds the lock of a loader that is not parallel capable whenever it asks that loader for a class.
import java.io.*;

class Main {
    public static class Parent {}
    public static class Child extends Parent {}

    static class ChildFirst extends ClassLoader {
        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("Main$")) return super.loadClass(name);
            System.out.println(name + " with lock: " + Thread.holdsLock(this));
            return define(name);
        }

        Class<?> define(String name) {
            try (InputStream in = Main.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    static class Parallel extends ChildFirst {
        static { registerAsParallelCapable(); }
    }

    static class Capable extends ClassLoader {
        static { registerAsParallelCapable(); }

        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            System.out.println("capable, with lock: " + Thread.holdsLock(this));
            return super.loadClass(name);
        }
    }

    public static void main(String[] args) throws Exception {
        Class.forName("Main$Parent", false, new ChildFirst());
        new ChildFirst().define("Main$Child");
        // Registering has no effect below a class that has not.
        Class.forName("Main$Parent", false, new Parallel());
        Class.forName("java.util.List", false, new Capable());
    }
}
//> Main$Parent with lock: true
//> Main$Parent with lock: true
//> Main$Parent with lock: true
//> capable, with lock: false
