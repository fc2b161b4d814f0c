// rules: M1 M4 D10
class Main {
    static int made;
    _ByValue record Part(int n) { Part { if (n == 0) throw new ArithmeticException("part " + made); made++; } }
    static _ByValue class Whole {
        Part first = new Part(1);
        Part second;
        Whole(int n) throws Exception {
            if (n < 0) throw new Exception("negative");
            second = new Part(n);
        }
    }
    static Whole kept;

    static Whole attempt(int n) {
        Whole result = kept;
        try {
            result = kept = new Whole(switch (n) { case 9 -> { try { yield 1 / (n - 9); } catch (ArithmeticException e) { yield 90; } } default -> n; });
            return result;
        } catch (Exception e) {
            System.out.print(e.getMessage() + ": ");
            return result;
        } finally {
            result = new Whole[] {kept}[0];
        }
    }

    public static void main(String[] args) {
        for (int n : new int[] {0, 5, -1, 9}) System.out.println(attempt(n).second);
    }
}
//> part 1: Part[n=0]
//> Part[n=5]
//> negative: Part[n=5]
//> Part[n=90]
