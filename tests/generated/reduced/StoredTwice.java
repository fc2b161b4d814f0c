import static generated.Support.*;

/** A vector loop gathers the stores to one element's fields. Of two stores to one field, the later must win. */
public class StoredTwice implements Runnable {
    _ByValue record Pair(short low, short high) {}

    static void fill(Pair[] pairs, int[] from) {
        for (int i = 0; i < pairs.length; i++) {
            int n = from[i];
            pairs[i] = new Pair((short) n, (short) i);
            pairs[i] = new Pair((short) (n * 3), (short) (n + i));
        }
    }

    public void run() {
        Pair[] pairs = new Pair[40];
        fill(pairs, generated.Tables.makeint(40, 0));
        for (Pair pair : pairs) {
            mix(pair.low() + 3L * pair.high());
        }
    }
}
