/** Many kinds of instruction in few bytes, to be damaged. It uses no invokedynamic, so that it can pass as old. */
public class Specimen {
    static _ByValue class Pair {
        byte small;
        long large;

        Pair(int small, long large) {
            this.small = (byte) small;
            this.large = small > 0 ? large : this.small;
        }

        Pair() {
            this(1, 2);
            swapped();
        }

        Pair swapped() {
            return new Pair((int) large, small);
        }
    }

    static _ByValue class Nest {
        Pair pair;
        Object tag;

        Nest(Pair pair, Object tag) {
            try {
                this.tag = tag.toString();
            } finally {
                this.pair = pair;
            }
        }
    }

    static Pair shared;
    Nest held;
    long count;

    synchronized boolean walk(Pair[] pairs, Object[] view, double limit) {
        Pair best = new Pair();
        for (int i = 0; i < pairs.length && count++ < limit; i++) {
            best = pairs[i].large > best.large ? pairs[i] : best.swapped();
            view[i] = pairs[i] = best;
        }
        held = new Nest(shared = best, view);
        return view[0] instanceof Pair pair && pair == held.pair;
    }

    static Nest choose(int key, Nest nest, long[][] table) {
        try {
            switch (key) {
                case 1, 2, 3 -> table[key][0] += nest.pair.small;
                default -> table = new long[key][2];
            }
            synchronized (table) {
                return switch (key) {
                    case -100 -> new Nest(new Pair(key, table[0][1]--), nest);
                    case 100 -> (Nest) nest.tag;
                    default -> throw new IllegalStateException();
                };
            }
        } catch (ClassCastException e) {
            return new Nest[] {nest}[0];
        }
    }

    static double arithmetic(int i, long l, float f, double d, char[] text) {
        short[] shorts = {(short) l, (byte) i};
        boolean[] flags = new boolean[2];
        do {
            flags[i & 1] ^= f < d;
            l = (l << i | l >>> 3) % 1000 - text[i % text.length]++;
            f = (float) (d / shorts[1]) * -f;
            d += flags[0] ? (int) f : (long) d;
        } while (--i > 0);
        return l + d;
    }

    public static long run() {
        Pair[] pairs = {new Pair(), new Pair(3, 4), new Pair(-5, 6)};
        Nest nest = new Nest(pairs[1], "tag");
        long[][] table = new long[3][2];
        long sum = new Specimen().walk(pairs, pairs, 9.5) ? shared.large : -1;
        sum += choose(100, nest, table).pair.small + choose(100, new Nest(pairs[2], nest), table).pair.large;
        try {
            choose(2, nest, table);
        } catch (IllegalStateException e) {
            sum += table[2][0];
        }
        return sum + (long) arithmetic(5, sum, 1.5f, 2.25, "text".toCharArray());
    }
}
