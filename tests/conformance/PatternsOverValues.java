// rules: B3 N2 D5 D6
import byval.Boxed;

class Main {
    sealed interface Node {}
    _ByValue record Leaf(int n) implements Node {}
    _ByValue record Twig(Leaf left, @Boxed Leaf right) implements Node {}
    record Holder<T>(T content) implements Node {}
    _ByValue record Broken(int n) { public int n() { throw new IllegalStateException(); } }
    record Outer(Broken broken) { public Broken broken() { throw new IllegalArgumentException(); } }

    static String name(Node node) {
        return switch (node) {
            case Leaf leaf when leaf == new Leaf(0) -> "zero";
            case Leaf(var n) -> "leaf " + n;
            case Twig(Leaf(int a), Leaf(int b)) when a == b -> "even";
            case Twig(Leaf(int a), Leaf(int b)) when a < b -> "rising";
            case Twig(var left, var right) -> left.n() + " and " + (right == null ? "nothing" : right.n());
            case Holder<?>(Leaf leaf) -> "holds " + leaf.n();
            case Holder<?>(Twig(Node left, _)) -> "holds a twig " + left;
            case Holder<?> _ -> "other";
        };
    }

    static int onValue(Twig twig) {
        if (!(twig instanceof Twig(Leaf left, @Boxed Leaf right))) return -1;
        return switch (left) { case Leaf(int n) when right == null -> n; case Node other -> other.hashCode() + right.n(); };
    }

    public static void main(String[] args) {
        Leaf one = new Leaf(1), two = new Leaf(2);
        Node[] nodes = {new Leaf(0), one, new Twig(one, one), new Twig(one, two), new Twig(two, one), new Twig(two, null),
            new Holder<>(two), new Holder<>(new Twig(one, null)), new Holder<>(null)};
        for (Node node : nodes) System.out.println(name(node));
        System.out.println(onValue(new Twig(two, null)) + " " + onValue(new Twig(two, one)) + " " + (one instanceof Node));
        Holder<Leaf> empty = new Holder<>(null);
        System.out.println(empty instanceof Holder(var content) && content == null);
        try { System.out.println(empty instanceof Holder(Leaf leaf)); } catch (NullPointerException e) { System.out.println("unboxed"); }
        try { System.out.println(new Broken(1) instanceof Broken(int n)); } catch (MatchException e) { System.out.println(e.getCause()); }
        try { System.out.println(new Outer(new Broken(1)) instanceof Outer(Broken b)); } catch (MatchException e) { System.out.println(e.getCause()); }
    }
}
//> zero
//> leaf 1
//> even
//> rising
//> 2 and 1
//> 2 and nothing
//> holds 2
//> holds a twig Leaf[n=1]
//> other
//> 2 3 true
//> true
//> unboxed
//> java.lang.IllegalStateException
//> java.lang.IllegalArgumentException
