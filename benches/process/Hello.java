/** The least that a program can do, for timing start-up. */
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello");
    }
}
