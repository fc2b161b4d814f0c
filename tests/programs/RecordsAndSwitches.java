import java.util.*;

/** The methods that a record gets, and switches on patterns. */
public class RecordsAndSwitches {
    record Empty() {}
    record All(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text, List<?> größe) {}
    record Pair(Object first, Object second) {}
    record Noisy(String name) {
        @Override public boolean equals(Object other) { System.out.print(name + " "); return true; }
        @Override public int hashCode() { System.out.print(name + " "); return 1; }
    }
    sealed interface Shape permits Square, Kind {}
    record Square(int side) implements Shape {}
    enum Kind implements Shape { ROUND, ODD { }, FLAT }

    static String of(Object object) {
        return switch (object) {
            case null -> "null";
            case Integer n when n > 0 -> "positive";
            case Integer n -> "integer";
            case int[] _, Object[] _ -> "array";
            case Pair(String a, Pair(var b, Integer c)) -> a + b + c;
            case Pair p -> "pair";
            case CharSequence s when s.isEmpty() -> "empty";
            case Comparable<?> c -> "comparable";
            default -> "other";
        };
    }

    static int of(String text) { return switch (text) { case "a" -> 1; case String s when s.length() > 1 -> 2; case "b" -> 3; default -> 4; }; }
    static int of(Character c) { return switch (c) { case 'a' -> 1; case Character d when d > 'x' -> 2; default -> 3; }; }
    static int of(Byte n) { return switch (n) { case -1 -> 1; case null -> 2; case Byte m -> 3; }; }
    static int of(Kind kind) { return switch (kind) { case ROUND -> 1; case Kind k when k.ordinal() == 2 -> 2; case ODD -> 3; case Kind k -> 4; }; }
    static int of(Shape shape) { return switch (shape) { case Kind.ROUND -> 1; case Square(int side) -> side; case Kind k -> 3; }; }

    static All all(float f, double d, String text) { return new All(true, (byte) -1, 'c', (short) -2, 3, 1L << 35, f, d, text, List.of(1)); }

    public static void main(String[] args) {
        record Local(int n) {}
        System.out.println(new Empty() + " " + new Empty().hashCode() + " " + new Empty().equals(new Empty()) + " " + new Local(1));
        All all = all(Float.NaN, 0.0, null);
        System.out.println(all.toString().replace("größe", "size") + " " + all.hashCode() + " " + all(1, 2, "x").hashCode());
        for (Object other : new Object[] {all, all(Float.NaN, 0.0, null), all(Float.NaN, -0.0, null), all(Float.NaN, 0, ""), null, ""}) {
            System.out.print(all.equals(other) + " ");
        }
        Pair noisy = new Pair(new Noisy("first"), new Noisy("second"));
        System.out.println(noisy.equals(new Pair(1, null)));
        System.out.println(noisy.hashCode());

        Object[] objects = {null, 1, -1, new int[0], args, new Pair("a", new Pair('b', 3)), new Pair("a", null), "", "x", all};
        System.out.println(Arrays.stream(objects).map(RecordsAndSwitches::of).toList());
        System.out.println("" + of("a") + of("ab") + of("b") + of("c") + " " + of('a') + of('y') + of('b') + " " + of((byte) -1) + of((Byte) null) + of((byte) 1));
        System.out.println("" + of(Kind.ROUND) + of(Kind.FLAT) + of(Kind.ODD) + " " + of((Shape) Kind.ROUND) + of(new Square(2)) + of((Shape) Kind.ODD));
    }
}
//> Empty[] 0 true Local[n=1]
//> All[z=true, b=-1, c=c, s=-2, i=3, l=34359738368, f=NaN, d=0.0, text=null, size=[1]] 1224322768 -1321616040
//> true true false false false false second first true
//> first second 32
//> [null, positive, integer, array, array, ab3, pair, empty, comparable, other]
//> 1234 123 123
//> 123 123
