/**
 * Evaluates a file of formulas by recursive descent. The parser keeps no state: every step takes a cursor and returns
 * its result together with the cursor after it.
 */
public final class FormulaParser {
    enum Kind { NUMBER, NAME, SYMBOL, END }

    _ByValue record Cursor(String text, int offset, int line) {
        boolean atEnd() { return offset == text.length(); }
        char peek() { return atEnd() ? '\0' : text.charAt(offset); }
        Cursor next() { return new Cursor(text, offset + 1, peek() == '\n' ? line + 1 : line); }
        Span upTo(Cursor end) { return new Span(text, offset, end.offset); }
    }

    _ByValue record Span(String text, int start, int end) {
        char first() { return text.charAt(start); }

        long asNumber() {
            long number = 0;
            for (int i = start; i < end; i++) number = number * 10 + text.charAt(i) - '0';
            return number;
        }
    }

    _ByValue record Token(Kind kind, Span span, Cursor rest) {
        boolean is(char symbol) { return kind == Kind.SYMBOL && span.first() == symbol; }
    }

    _ByValue record Parsed(long value, Cursor rest) {}

    private static final String[] NAMES = {"width", "height", "x", "rate", "count", "total"};

    private final String source;
    private final long[] variables = new long[26];

    FormulaParser(boolean small) {
        Rng rng = new Rng();
        for (int i = 0; i < variables.length; i++) variables[i] = rng.below(1000);
        StringBuilder text = new StringBuilder();
        while (text.length() < (small ? 40_000 : 4_000_000)) {
            write(text, rng, 4);
            text.append(";\n");
        }
        source = text.toString();
    }

    private static void write(StringBuilder text, Rng rng, int depth) {
        switch (rng.below(depth == 0 ? 2 : 6)) {
            case 0 -> text.append(rng.below(100_000));
            case 1 -> text.append(NAMES[rng.below(NAMES.length)]);
            case 2 -> {
                write(text.append('('), rng, depth - 1);
                text.append(')');
            }
            default -> {
                write(text, rng, depth - 1);
                write(text.append(' ').append("+-*".charAt(rng.below(3))).append(' '), rng, depth - 1);
            }
        }
    }

    private static Token scan(Cursor from) {
        while (from.peek() == ' ' || from.peek() == '\n') from = from.next();
        if (from.atEnd()) return new Token(Kind.END, from.upTo(from), from);
        Cursor to = from.next();
        Kind kind = Kind.SYMBOL;
        if (Character.isDigit(from.peek())) {
            kind = Kind.NUMBER;
            while (Character.isDigit(to.peek())) to = to.next();
        } else if (Character.isLetter(from.peek())) {
            kind = Kind.NAME;
            while (Character.isLetter(to.peek())) to = to.next();
        }
        return new Token(kind, from.upTo(to), to);
    }

    private static Cursor expect(char symbol, Cursor at) {
        Token token = scan(at);
        if (!token.is(symbol)) throw new IllegalArgumentException("line " + at.line() + ": expected " + symbol);
        return token.rest();
    }

    private Parsed atom(Cursor at) {
        Token token = scan(at);
        return switch (token.kind()) {
            case NUMBER -> new Parsed(token.span().asNumber(), token.rest());
            case NAME -> new Parsed(variables[token.span().first() - 'a'], token.rest());
            case SYMBOL, END -> {
                Parsed inner = sum(expect('(', at));
                yield new Parsed(inner.value(), expect(')', inner.rest()));
            }
        };
    }

    private Parsed product(Cursor at) {
        Parsed left = atom(at);
        for (Token sign = scan(left.rest()); sign.is('*'); sign = scan(left.rest())) {
            Parsed right = atom(sign.rest());
            left = new Parsed(left.value() * right.value(), right.rest());
        }
        return left;
    }

    private Parsed sum(Cursor at) {
        Parsed left = product(at);
        for (Token sign = scan(left.rest()); sign.is('+') || sign.is('-'); sign = scan(left.rest())) {
            Parsed right = product(sign.rest());
            left = new Parsed(left.value() + (sign.is('+') ? right.value() : -right.value()), right.rest());
        }
        return left;
    }

    long round() {
        long checksum = 0;
        Cursor at = new Cursor(source, 0, 1);
        while (scan(at).kind() != Kind.END) {
            Parsed formula = sum(at);
            at = expect(';', formula.rest());
            checksum = checksum * 31 + formula.value() + at.line();
        }
        return checksum;
    }

    /** A linear congruential generator, so that every runtime sees the same input. */
    static final class Rng {
        private long state = 20140501;

        int below(int bound) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (int) (state >>> 33) % bound;
        }
    }

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]);
        FormulaParser work = new FormulaParser(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
