import java.lang.invoke.MethodHandles;
import java.time.DateTimeException;
import java.util.function.Supplier;

/**
 * A callee's frame lies over its caller's arguments, and leaves dead objects in their slots. The class that the caller's
 * handler names is resolved only while the exception is on its way, by Java code that may collect.
 */
public class LateCatchType {
    public static class Catcher implements Supplier<String> {
        @Override
        public String get() {
            String kept = new String("kept");
            try {
                return fail(new int[100]);
            } catch (DateTimeException caught) {
                return kept + " " + caught.getMessage();
            }
        }
    }

    static String fail(Object argument) {
        for (int i = 0; i < 100; i++) {
            Object garbage = new int[100];
        }
        throw new DateTimeException("thrown");
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = LateCatchType.class.getResourceAsStream("LateCatchType$Catcher.class").readAllBytes();
        int right = 0;
        // Each copy of the class resolves its constants anew.
        for (int copy = 0; copy < 200; copy++) {
            Class<?> catcher = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            right += ((Supplier<?>) catcher.getConstructor().newInstance()).get().equals("kept thrown") ? 1 : 0;
        }
        System.out.println(right);
    }
}
//> 200
