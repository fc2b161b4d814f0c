// rules: D10 M1 D8 B4
import java.util.function.Supplier;

class Main {
    static Supplier<String> late;

    static _ByValue class Route {
        int a;
        String b;
        int doubled = 2;
        class Stop { String name() { return b + a; } }

        Route(int kind) {
            switch (kind) {
                case 0 -> a = 0;
                case 1 -> { a = 10; }
                default -> throw new IllegalArgumentException();
            }
            try { Integer.parseInt("x"); } catch (NumberFormatException e) { System.out.print("caught "); } finally { b = "b" + a; }
            late = () -> new Stop().name();
        }

        Route(String text) {
            b = text;
            super();
            found: { if (text.isEmpty()) { a = -1; break found; } a = text.length() * doubled; }
            late = this::toString;
        }

        Route(long n) {
            int local = (int) n;
            Supplier<String> early = () -> "n" + local;
            b = early.get();
            do { a = local; } while (false);
            late = new Supplier<>() { public String get() { return b + "!"; } };
        }

        Route(Route other, int shift) {
            this(other.b + shift);
            System.out.print((this == other) + " ");
        }
    }

    public static void main(String[] args) {
        new Route(1);
        System.out.println(late.get());
        new Route("abc");
        System.out.println(late.get());
        Route route = new Route(7L);
        System.out.println(late.get());
        System.out.println(new Route(route, 1).a);
    }
}
//> caught b1010
//> Route[a=6, b=abc, doubled=2]
//> n7!
//> false 6
