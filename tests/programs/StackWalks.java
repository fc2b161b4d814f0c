import java.lang.StackWalker.Option;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

// Stack traces and StackWalker show the program's frames, with lines, and hide the VM's.
public class StackWalks {
    static class Fault extends RuntimeException {
        private static final long serialVersionUID = 1;

        Fault() {
            super("fault");
        }
    }

    static class Callee {
        static Class<?> caller() {
            return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
        }
    }

    static long depth(int levels) {
        return levels > 0 ? depth(levels - 1) : StackWalker.getInstance().walk(frames -> frames
                .filter(frame -> frame.getMethodName().equals("depth")).count());
    }

    public static void main(String[] args) throws Exception {
        Supplier<Fault> maker = () -> new Fault();
        System.out.println(Arrays.stream(maker.get().getStackTrace()).limit(2).toList());
        try {
            List.of().get(Integer.parseInt("x"));
        } catch (NumberFormatException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(top.getModuleName() + " " + top.getClassLoaderName() + " " + top.getFileName());
        }
        try {
            Class.forName("Absent", false, null);
        } catch (ClassNotFoundException e) {
            System.out.println(e + " " + e.getStackTrace()[0]);
        }
        System.out.println(Callee.caller() + " " + depth(100));
        StackWalker.StackFrame frame = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.findFirst()).orElseThrow();
        System.out.println(frame + " " + frame.getMethodType() + " " + frame.getDeclaringClass());
        System.out.println(Thread.currentThread().getStackTrace()[1]);
    }
}
//> [StackWalks.lambda$main$0(StackWalks.java:28), StackWalks.main(StackWalks.java:29)]
//> java.base null NumberFormatException.java
//> java.lang.ClassNotFoundException: Absent java.base/java.lang.Class.forName0(Native Method)
//> class StackWalks 101
//> StackWalks.main(StackWalks.java:43) (String[])void class StackWalks
//> StackWalks.main(StackWalks.java:45)
