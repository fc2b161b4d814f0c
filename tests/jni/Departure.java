// options: --enable-native-access=ALL-UNNAMED
import java.nio.file.Files;
import java.nio.file.Path;

/** A library goes with its class loader, and another loader then gets a fresh copy. */
public class Departure {
    public static class Plugin {
        static native int count();

        public static int start(String library) {
            System.load(library);
            count();
            return count();
        }
    }

    static Object startInNewLoader(String library) throws Exception {
        byte[] bytes = Departure.class.getResourceAsStream("Departure$Plugin.class").readAllBytes();
        Class<?> plugin = new ClassLoader(null) {
            Class<?> define() {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }.define();
        return plugin.getMethod("start", String.class).invoke(null, library);
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            System.out.println(startInNewLoader(args[0]));
            System.gc();
            // The library's cleaner runs on a thread of its own.
            while (Files.readString(Path.of("/proc/self/maps")).contains(args[0])) {
                Thread.sleep(1);
            }
        }
    }
}
//> 2
//> unloaded after 2 calls
//> 2
//> unloaded after 2 calls
