// Each body of a method has its own profile and its own compiled code, and the program sees one method.
import java.util.function.IntSupplier;

class Main {
    interface Step { int apply(int n); }
    record A() implements Step { public int apply(int n) { return n * 1001; } }
    record B() implements Step { public int apply(int n) { return n * 2003; } }
    record C() implements Step { public int apply(int n) { return n * 3001; } }
    record D() implements Step { public int apply(int n) { return n * 4001; } }
    record E() implements Step { public int apply(int n) { return n * 5003; } }
    record F() implements Step { public int apply(int n) { return n * 6007; } }

    //? for first graph some 1001
    //? for first graph 0 2003
    //? for first graph 0 Call
    //? for second graph some 2003
    //? for second graph 0 1001
    //? for second graph 0 Call
    //? for mixed graph 1 Implementation
    static int splitApply(Step step, int n) { return step.apply(n); }

    static int first(Step step) { return splitApply(step, 1) + splitApply(step, 2); }
    static int second(Step step) { return splitApply(step, 1) + splitApply(step, 2); }
    static int mixed(Step step, Step other) { return splitApply(step, 1) + splitApply(other, 2); }

    static IntSupplier splitLambda() { return () -> 7; }
    static IntSupplier otherLambda() { return splitLambda(); }

    static String splitTrace() { return new Throwable().getStackTrace()[0].getMethodName(); }

    public static void main(String[] args) {
        Step[] steps = {new A(), new B(), new C(), new D(), new E(), new F()};
        long total = 0;
        for (int i = 0; i < 1200; i++) total += first(steps[0]) + second(steps[1]) + mixed(steps[i % 6], steps[i % 6]);
        System.out.println(total);
        // A class that the first body has not seen makes it leave its code.
        System.out.println(first(steps[2]) + " " + second(steps[1]));
        System.out.println(splitLambda() == otherLambda());
        System.out.println(splitTrace());
    }
}
//> 23424000
//> 9003 6009
//> true
//> splitTrace
