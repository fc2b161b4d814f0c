import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.*;

/** Runs each mutant in a file among the sound classes of its specimen, and prints a line of what came of it. */
public class Runner extends ClassLoader {
    final String name;
    final byte[] mutant;

    Runner(DataInputStream mutants) throws IOException {
        super(null);
        name = mutants.readUTF();
        mutant = mutants.readNBytes(mutants.readInt());
    }

    @Override
    protected Class<?> findClass(String wanted) throws ClassNotFoundException {
        try {
            byte[] bytes = wanted.equals(name) ? mutant : Files.readAllBytes(Path.of("specimens", wanted + ".class"));
            return defineClass(wanted, bytes, 0, bytes.length);
        } catch (IOException | IllegalArgumentException e) {
            throw new ClassNotFoundException(wanted);
        }
    }

    /** Reflection reads the attributes that linking leaves alone. */
    Object reflect() throws ClassNotFoundException {
        Class<?> type = loadClass(name);
        for (Method method : type.getDeclaredMethods()) {
            method.getParameters();
            method.getParameterAnnotations();
            method.getDefaultValue();
            method.toGenericString();
        }
        Object[] facts = {
            type.getDeclaredFields(), type.getDeclaredConstructors(), type.getRecordComponents(), type.getNestMembers(),
            type.getPermittedSubclasses(), type.getEnclosingMethod(), type.getDeclaredClasses(), type.getAnnotations(),
            type.toGenericString(),
        };
        return facts.length;
    }

    Object run() throws ReflectiveOperationException {
        return loadClass(name.split("\\$")[0]).getMethod("run").invoke(null);
    }

    static String outcome(Callable<Object> work) {
        try {
            return work.call() instanceof Number number ? number.toString() : "other";
        } catch (Throwable thrown) {
            return (thrown instanceof InvocationTargetException ? thrown.getCause() : thrown).getClass().getName();
        }
    }

    public static void main(String[] args) throws Exception {
        DataInputStream mutants = new DataInputStream(new FileInputStream(args[0]));
        ExecutorService worker = Executors.newSingleThreadExecutor();
        int patience = Integer.parseInt(args[1]);
        while (mutants.available() > 0) {
            Runner runner = new Runner(mutants);
            Future<String> line = worker.submit(() -> outcome(runner::run) + " " + outcome(runner::reflect));
            try {
                System.out.println(line.get(patience, TimeUnit.MILLISECONDS));
            } catch (TimeoutException e) {
                // A mutant may well loop for ever, but the VM must still be able to stop it at a safepoint.
                System.gc();
                System.out.println("endless");
                break;
            }
        }
        Runtime.getRuntime().halt(0);
    }
}
