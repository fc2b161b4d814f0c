import java.util.function.Supplier;

/** Start-up with what nearly every program uses: a lambda, concatenation and String.format. */
public class Formatted {
    public static void main(String[] args) {
        Supplier<String> greeting = () -> "Hello, " + args.length + " arguments";
        System.out.println(String.format("%s and %.1f", greeting.get(), 0.5));
    }
}
