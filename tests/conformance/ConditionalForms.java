// rules: N1 N2 B1 B2 B3
import byval.Boxed;

class Main {
    _ByValue record Tag(int n) {}
    static final boolean DEBUG = false;

    static String run(boolean first, int k) {
        Tag value = new Tag(1);
        @Boxed Tag box = new Tag(2);
        var maybe = first ? value : null;
        var mixed = first ? value : box;
        Object either = first ? value : box;
        Tag plain = first ? box : value;
        Tag chosen = switch (k) {
            case 0 -> value;
            case 1 -> box;
            default -> { try { yield new Tag(10 / (k - 2)); } catch (ArithmeticException e) { yield mixed; } }
        };
        var loose = switch (k) { case 0 -> value; case 1 -> null; default -> box; };
        return (maybe == null) + " " + ((Object) mixed == (Object) box) + " " + (either == (Object) box) + " " + plain.n()
                + " " + chosen.n() + " " + loose + " " + (first ? value : box).n() + (DEBUG ? box : value).n();
    }

    public static void main(String[] args) {
        System.out.println(run(true, 0));
        System.out.println(run(false, 1));
        System.out.println(run(false, 2));
        System.out.println(run(true, 4));
        try {
            Tag none = (Tag) (args.length > 0 ? new Tag(1) : null);
        } catch (NullPointerException e) {
            System.out.println("a cast unboxes the whole");
        }
    }
}
//> false false false 2 1 Tag[n=1] 11
//> true true true 1 2 null 21
//> true true true 1 2 Tag[n=2] 21
//> false false false 2 5 Tag[n=2] 11
//> a cast unboxes the whole
