package byval.javac;

import com.sun.source.util.JavacTask;
import com.sun.source.util.Plugin;

/**
 * Starts the plugin wherever javac finds it. This class alone is compiled for Java 8, so that the javac of any JDK gets
 * far enough to hear which one is needed.
 */
public final class ByValuePlugin implements Plugin {
    private static final String JAVA_VERSION = "25";

    /** For the service loader. */
    public ByValuePlugin() {}

    @Override
    public String getName() {
        return "ByValue";
    }

    @Override
    public boolean autoStart() {
        return true;
    }

    @Override
    public void init(JavacTask task, String... arguments) {
        if (!JAVA_VERSION.equals(System.getProperty("java.specification.version"))) {
            throw new IllegalStateException(
                    "the ByValue plugin needs the javac of JDK " + JAVA_VERSION + ", not that of " + thisJdk());
        }
        // Without the options, the JVM would refuse the first use of javac in words that help nobody.
        if (!task.getClass().getModule().isOpen("com.sun.tools.javac.comp", getClass().getModule())) {
            throw new IllegalStateException("the ByValue plugin needs access to javac: give javac the options that "
                    + "`byval jar --javac-options` prints, or put those of `byval jar --jvm-options` in "
                    + ".mvn/jvm.config");
        }
        try {
            Passes.install(task);
        } catch (LinkageError e) {
            throw unfitJdk(e);
        }
    }

    /** {@return what to throw when javac's internals are not what the plugin expects} */
    static IllegalStateException unfitJdk(Throwable cause) {
        return new IllegalStateException(
                "the ByValue plugin does not fit the javac of " + thisJdk() + " (" + cause + ")", cause);
    }

    private static String thisJdk() {
        return "JDK " + System.getProperty("java.version") + " in " + System.getProperty("java.home");
    }
}
