// rules: C1 C2
// In a hidden class's descriptors its own name means the class of that name, and it cannot pass for that one.
import java.lang.invoke.MethodHandles;

class Main {
    _ByValue record Wide(long a, long b) {
        static Wide same(Wide wide) { return wide; }
        long sum() { return same(this).a + b; }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Main.class.getResourceAsStream("Main$Wide.class").readAllBytes();
        try {
            MethodHandles.lookup().defineHiddenClass(bytes, true);
        } catch (VerifyError e) {
            System.out.println("refused");
        }
        System.out.println(new Wide(1, 2).sum());
    }
}
//> refused
//> 3
