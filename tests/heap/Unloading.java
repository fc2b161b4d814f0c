import static java.lang.invoke.MethodType.methodType;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/** A class stays loaded while anything needs it, and no longer. */
public class Unloading {
    public static class Plugin implements Supplier<Object> {
        _ByValue record Pair(int number, String text) {}

        public interface Marker {}

        static class Broken {
            static int value = 1 / Integer.parseInt("0");
        }

        static class Missing {}

        static final Plugin ITSELF = new Plugin();
        static Pair flat = new Pair(7, "seven");
        Pair field;

        /** Leaves in the class one of each thing that metadata can hold. */
        public static String useEverything() throws Throwable {
            VarHandle handle = MethodHandles.lookup().findVarHandle(Plugin.class, "field", Pair.class);
            handle.set(ITSELF, flat);
            int failures = 0;
            for (int i = 0; i < 2; i++) {
                try {
                    failures += Broken.value;
                } catch (LinkageError e) {
                    failures++;
                }
                try {
                    new Missing();
                } catch (LinkageError e) {
                    failures++;
                }
            }
            IntSupplier lambda = () -> ITSELF.field.number();
            Class<?>[] interfaces = {Marker.class};
            Object proxy = Proxy.newProxyInstance(Plugin.class.getClassLoader(), interfaces, (p, m, a) -> "proxy");
            return failures + " " + lambda.getAsInt() + " " + proxy + " " + ("" instanceof Object o && o instanceof Marker);
        }

        public static int answer() {
            return flat.number() * 6;
        }

        public static Object values() {
            return new Pair[] {flat};
        }

        public static Throwable failure() {
            return new IllegalStateException();
        }

        public static Object frame() {
            return StackWalker.getInstance().walk(frames -> frames.findFirst()).get();
        }

        public static int await(CountDownLatch entered, CountDownLatch released) throws InterruptedException {
            entered.countDown();
            released.await();
            return flat.number();
        }

        @Override
        public Object get() {
            return flat.text();
        }
    }

    public static class Hidden implements IntSupplier {
        static int[] data = {42};

        @Override
        public int getAsInt() {
            return data[0];
        }
    }

    static byte[] bytesOf(String name) {
        try (var in = Unloading.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static class PluginLoader extends ClassLoader {
        /** It answers the first request in place of this loader, and is then forgotten. */
        ClassLoader delegate;

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("$Missing")) {
                throw new ClassNotFoundException(name);
            } else if (!name.startsWith("Unloading$Plugin")) {
                return super.loadClass(name, resolve);
            } else if (delegate != null) {
                Class<?> found = delegate.loadClass(name);
                delegate = null;
                return found;
            }
            Class<?> known = findLoadedClass(name);
            byte[] bytes = bytesOf(name);
            return known != null ? known : defineClass(name, bytes, 0, bytes.length);
        }
    }

    interface Step<T> {
        Object apply(T input) throws Throwable;
    }

    static volatile Object held;
    static WeakReference<Class<?>> watched;

    /** On a thread that ends, so that no frame is left with a reference. */
    static void apart(Step<Void> step) throws InterruptedException {
        Thread.ofPlatform().start(() -> {
            try {
                step.apply(null);
            } catch (Throwable e) {
                e.printStackTrace();
            }
        }).join();
    }

    static Class<?> plugin() throws ClassNotFoundException {
        return new PluginLoader().loadClass("Unloading$Plugin");
    }

    static Class<?> hidden(MethodHandles.Lookup.ClassOption... options) throws IllegalAccessException {
        return MethodHandles.lookup().defineHiddenClass(bytesOf("Unloading$Hidden"), true, options).lookupClass();
    }

    /** Prints whether the class stays while one thing is held, what that thing then does, and whether it goes after. */
    static void check(String what, Step<Void> load, Step<Class<?>> hold, Step<Object> use) throws InterruptedException {
        apart(_ -> {
            Class<?> loaded = (Class<?>) load.apply(null);
            watched = new WeakReference<>(loaded);
            return held = hold.apply(loaded);
        });
        System.gc();
        System.out.print(what + ": " + !watched.refersTo(null));
        apart(_ -> {
            System.out.print(", " + use.apply(held));
            return held = null;
        });
        System.gc();
        System.out.println(", " + watched.refersTo(null));
    }

    static MethodHandle handle(Class<?> holder, String name, Class<?> result, Class<?>... parameters) throws Exception {
        return MethodHandles.lookup().findStatic(holder, name, methodType(result, parameters));
    }

    static Object call(Class<?> holder, String name) throws Exception {
        return holder.getMethod(name).invoke(null);
    }

    /** Often enough to be compiled, with the receiver's class in a profile. */
    static Object callOften(Object supplier) {
        Object result = null;
        for (int i = 0; i < 20_000; i++) {
            result = supplier instanceof Supplier<?> plugin ? plugin.get() : ((IntSupplier) supplier).getAsInt();
        }
        return result;
    }

    static void checkRunningFrame() throws InterruptedException {
        CountDownLatch entered = new CountDownLatch(1), released = new CountDownLatch(1);
        int[] result = {0};
        check("a frame", _ -> plugin(), loaded -> {
            MethodHandle[] only = {handle(loaded, "await", int.class, CountDownLatch.class, CountDownLatch.class)};
            Thread thread = Thread.ofPlatform().start(() -> {
                try {
                    MethodHandle await = only[0];
                    only[0] = null;
                    result[0] = (int) await.invokeExact(entered, released);
                } catch (Throwable e) {
                    e.printStackTrace();
                }
            });
            entered.await();
            return thread;
        }, thread -> {
            released.countDown();
            ((Thread) thread).join();
            return result[0];
        });
    }

    public static void main(String[] args) throws Throwable {
        Step<Void> plugin = _ -> plugin();
        long before = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        check("nothing", plugin, loaded -> call(loaded, "useEverything"), text -> text);
        check("the loader", plugin, Class::getClassLoader, loader -> call(((ClassLoader) loader).loadClass("Unloading$Plugin"), "answer"));
        check("the class", plugin, loaded -> loaded, loaded -> call((Class<?>) loaded, "useEverything"));
        check("an instance", plugin, loaded -> loaded.getConstructor().newInstance(), Unloading::callOften);
        check("another instance", plugin, loaded -> loaded.getConstructor().newInstance(), Unloading::callOften);
        check("an empty array", plugin, loaded -> Array.newInstance(loaded, 0, 0), array -> array.getClass().getName());
        check("an array of values", plugin, loaded -> call(loaded, "values"), array -> Array.get(array, 0));
        check("a handle", plugin, loaded -> handle(loaded, "answer", int.class), answer -> (int) ((MethodHandle) answer).invokeExact());
        check("a trace", plugin, loaded -> call(loaded, "failure"), failure -> ((Throwable) failure).getStackTrace()[0].getMethodName());
        check("a walked frame", plugin, loaded -> call(loaded, "frame"), frame -> ((StackWalker.StackFrame) frame).getMethodName());
        check("a loader that has asked for it", plugin, loaded -> {
            PluginLoader asking = new PluginLoader();
            asking.delegate = loaded.getClassLoader();
            Class.forName("Unloading$Plugin", false, asking);
            return asking;
        }, asking -> call(Class.forName("Unloading$Plugin", true, (ClassLoader) asking), "answer"));
        checkRunningFrame();
        check("a hidden class's instance", _ -> hidden(), loaded -> loaded.getConstructor().newInstance(), Unloading::callOften);
        check("a strong hidden class", _ -> hidden(MethodHandles.Lookup.ClassOption.STRONG), _ -> null, nothing -> nothing);
        System.out.println(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() - before >= 13);
    }
}
//> nothing: false, 4 7 proxy false, true
//> the loader: true, 42, true
//> the class: true, 4 7 proxy false, true
//> an instance: true, seven, true
//> another instance: true, seven, true
//> an empty array: true, [[LUnloading$Plugin;, true
//> an array of values: true, Pair[number=7, text=seven], true
//> a handle: true, 42, true
//> a trace: true, failure, true
//> a walked frame: true, frame, true
//> a loader that has asked for it: true, 42, true
//> a frame: true, 7, true
//> a hidden class's instance: true, 42, true
//> a strong hidden class: true, null, false
//> true
