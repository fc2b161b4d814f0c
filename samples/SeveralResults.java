// A method that has several results returns a value. It comes back in registers: no array, no holder, no allocation.
public class SeveralResults {
    /** divisor = a * x + b * y */
    _ByValue record Bezout(long divisor, long x, long y) {}

    static Bezout euclid(long a, long b) {
        if (b == 0) return __MakeValue(a, 1, 0);
        Bezout rest = euclid(b, a % b);
        return __MakeValue(rest.divisor(), rest.y(), rest.x() - a / b * rest.y());
    }

    /** A result and where it ended, in place of a mutable position. */
    _ByValue record Parsed(long number, int end) {}

    static Parsed parseNumber(String text, int start) {
        long number = 0;
        int end = start;
        for (; end < text.length() && Character.isDigit(text.charAt(end)); end++) {
            number = number * 10 + Character.digit(text.charAt(end), 10);
        }
        return __MakeValue(number, end);
    }

    public static void main(String[] args) {
        String text = "240,46";
        Parsed first = parseNumber(text, 0);
        Parsed second = parseNumber(text, first.end() + 1);
        System.out.println(first + " " + second);

        Bezout result = euclid(first.number(), second.number());
        System.out.println(result.divisor() + " = 240 * " + result.x() + " + 46 * " + result.y());

        int coprime = 0;
        for (int a = 1; a <= 1000; a++) {
            for (int b = 1; b <= 1000; b++) {
                if (euclid(a, b).divisor() == 1) coprime++;
            }
        }
        System.out.println(coprime + " of a million pairs are coprime");
    }
}
//> Parsed[number=240, end=3] Parsed[number=46, end=6]
//> 2 = 240 * -9 + 46 * 47
//> 608383 of a million pairs are coprime
