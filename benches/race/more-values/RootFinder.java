/**
 * Finds the roots of rational functions. Interval arithmetic rules out stretches without a root, and Newton's method
 * finishes with derivatives from dual numbers. The functions are expression trees, so values cross virtual calls.
 */
public final class RootFinder {
    _ByValue record Interval(double low, double high) {
        Interval plus(Interval other) { return new Interval(low + other.low, high + other.high); }

        Interval times(Interval other) {
            double a = low * other.low, b = low * other.high, c = high * other.low, d = high * other.high;
            return new Interval(Math.min(Math.min(a, b), Math.min(c, d)), Math.max(Math.max(a, b), Math.max(c, d)));
        }

        Interval squared() {
            double a = low * low, b = high * high;
            return new Interval(containsZero() ? 0 : Math.min(a, b), Math.max(a, b));
        }

        boolean containsZero() { return low <= 0 && high >= 0; }
        double middle() { return (low + high) / 2; }
    }

    _ByValue record Dual(double value, double slope) {
        Dual plus(Dual other) { return new Dual(value + other.value, slope + other.slope); }
        Dual times(Dual other) { return new Dual(value * other.value, value * other.slope + slope * other.value); }
        Dual inverse() { return new Dual(1 / value, -slope / (value * value)); }
    }

    interface Function {
        Interval over(Interval x);
        Dual at(Dual x);
    }

    record Line(double slope, double offset) implements Function {
        public Interval over(Interval x) {
            return x.times(new Interval(slope, slope)).plus(new Interval(offset, offset));
        }

        public Dual at(Dual x) { return x.times(new Dual(slope, 0)).plus(new Dual(offset, 0)); }
    }

    record Sum(Function left, Function right) implements Function {
        public Interval over(Interval x) { return left.over(x).plus(right.over(x)); }
        public Dual at(Dual x) { return left.at(x).plus(right.at(x)); }
    }

    record Product(Function left, Function right) implements Function {
        public Interval over(Interval x) { return left.over(x).times(right.over(x)); }
        public Dual at(Dual x) { return left.at(x).times(right.at(x)); }
    }

    /** 1 / (1 + inner^2) */
    record Bell(Function inner) implements Function {
        public Interval over(Interval x) {
            Interval square = inner.over(x).squared();
            return new Interval(1 / (1 + square.high()), 1 / (1 + square.low()));
        }

        public Dual at(Dual x) {
            Dual y = inner.at(x);
            return y.times(y).plus(new Dual(1, 0)).inverse();
        }
    }

    private final Function[] functions;

    RootFinder(boolean small) {
        functions = new Function[small ? 25 : 2000];
        Rng rng = new Rng();
        for (int i = 0; i < functions.length; i++) functions[i] = randomFunction(rng, 5);
    }

    private static Function randomFunction(Rng rng, int depth) {
        if (depth == 0) return new Line((rng.below(200) - 99.5) / 50, (rng.below(200) - 99.5) / 20);
        Function first = randomFunction(rng, depth - 1);
        return switch (rng.below(5)) {
            case 0 -> new Bell(first);
            case 1, 2 -> new Sum(first, randomFunction(rng, depth - 1));
            default -> new Product(first, randomFunction(rng, depth - 1));
        };
    }

    private static double polish(Function f, Interval range) {
        double x = range.middle();
        for (int step = 0; step < 6; step++) {
            Dual y = f.at(new Dual(x, 1));
            x -= y.value() / y.slope();
        }
        return x >= range.low() && x < range.high() ? x : 0;
    }

    private static double sumOfRoots(Function f, Interval range) {
        if (!f.over(range).containsZero()) return 0;
        if (range.high() - range.low() < 0.002) return polish(f, range);
        double middle = range.middle();
        return sumOfRoots(f, new Interval(range.low(), middle)) + sumOfRoots(f, new Interval(middle, range.high()));
    }

    long round() {
        long checksum = 0;
        for (Function f : functions) {
            checksum = checksum * 31 + Double.doubleToRawLongBits(sumOfRoots(f, new Interval(-10, 10)));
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
        RootFinder work = new RootFinder(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
