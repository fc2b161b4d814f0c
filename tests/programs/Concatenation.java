/** Concatenation of every type, in both of the encodings that strings have. */
public class Concatenation {
    record Noisy(String text, StringBuilder log) {
        @Override public String toString() { log.append(text); return text; }
    }

    static void show(String text) {
        var escaped = new StringBuilder();
        text.chars().forEach(unit -> escaped.append(unit < ' ' || unit > '~' ? "\\" + Integer.toHexString(unit) : (char) unit));
        System.out.println(escaped.append(' ').append(text.equals(new String(text.toCharArray()))));
    }

    static void all(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text, Object object) {
        show("" + z + b + c + s + i + l + f + d + text + object);
        show("<" + z + ", a longer stretch of text " + c + "é" + i + "|" + l + text + ">");
        show(c + "€" + i + "\1" + l + "\2" + text + "\0\ud800");
    }

    public static void main(String[] args) {
        all(false, (byte) 0, 'a', (short) 0, 0, 0, 0, 0, "", "");
        all(true, Byte.MIN_VALUE, 'ÿ', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, Float.NaN, -0.0, null, null);
        all(true, Byte.MAX_VALUE, 'Ā', Short.MAX_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE, 1e10f, 1e-5, "x", 12);
        var log = new StringBuilder();
        all(false, (byte) 1, 'b', (short) 2, 10, 100, 0.1f, 0.1, "π", new Noisy(null, log));
        show(new Noisy("1", log) + "-" + new Noisy("2", log) + log.append("3") + log.append("4"));
        String empty = args.length == 0 ? "" : "?", word = "word";
        System.out.println((empty + word == word) + " " + (empty + empty).isEmpty());
    }
}
//> false0a0000.00.0 true
//> <false, a longer stretch of text a\e90|0> true
//> a\20ac0\10\2\0\d800 true
//> true-128\ff-32768-2147483648-9223372036854775808NaN-0.0nullnull true
//> <true, a longer stretch of text \ff\e9-2147483648|-9223372036854775808null> true
//> \ff\20ac-2147483648\1-9223372036854775808\2null\0\d800 true
//> true127\10032767214748364792233720368547758071.0E101.0E-5x12 true
//> <true, a longer stretch of text \100\e92147483647|9223372036854775807x> true
//> \100\20ac2147483647\19223372036854775807\2x\0\d800 true
//> false1b2101000.10.1\3c0null true
//> <false, a longer stretch of text b\e910|100\3c0> true
//> b\20ac10\1100\2\3c0\0\d800 true
//> 1-2null123null1234 true
//> false true
