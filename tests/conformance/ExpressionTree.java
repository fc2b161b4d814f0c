// rules: D5 D7 B3 B4 E1 E3
class Main {
    sealed interface Term { default Term plus(Term other) { return new Sum(this, other); } }
    _ByValue record Num(long n) implements Term {}
    _ByValue record Sum(Term left, Term right) implements Term {}
    _ByValue record Scaled(Num by, Term term) implements Term {}

    static Num eval(Term term) {
        return switch (term) {
            case Num num -> num;
            case Sum(Term left, Term right) -> __MakeValue(eval(left).n() + eval(right).n());
            case Scaled(Num(long by), Term rest) -> new Num(by * eval(rest).n());
        };
    }

    static Term build(int depth) { return depth == 0 ? new Num(1) : new Scaled(new Num(2), build(depth - 1)).plus(build(depth - 1)); }

    public static void main(String[] args) {
        System.out.println(eval(build(12)));
        Sum a = (Sum) build(2), b = (Sum) build(2);
        System.out.println((a == b) + " " + a.equals(b) + " " + (a == new Sum(a.left(), a.right())));
    }
}
//> Num[n=531441]
//> false true true
