// A loop goes without its safepoint poll only for as many trips as fit in 10 ms, with every access missing the cache.
class Main {
    static final class Link { Link next = this; }

    //? graph some Poll
    static int follow(int[] next, int steps) {
        int at = 0;
        for (int i = 0; i < steps; i++) at = next[at];
        return at;
    }

    //? graph some Poll
    static Link chase(Link link, int steps) {
        for (int i = 0; i < steps; i++) link = link.next;
        return link;
    }

    //? graph some Poll
    static long divide(long[] numbers, long by, int steps) {
        for (int i = 0; i < steps * 10; i++) by += numbers[i & 15] / by;
        return by;
    }

    //? graph 0 Poll
    static int inOrder(int[] numbers, int steps) {
        int hash = 0;
        for (int i = 0; i < steps; i++) hash = hash * 31 + numbers[i];
        return hash;
    }

    //? graph 0 Poll
    static int inSmallTable(int[] table, int steps) {
        int at = 0;
        for (int i = 0; i < steps; i++) at = table[at & 255];
        return at;
    }

    public static void main(String[] args) {
        int[] zeros = new int[200_000];
        long total = 0;
        for (int i = 0; i < 3000; i++) {
            int steps = i % 1000 == 999 ? zeros.length : 20;
            total += follow(zeros, steps) + inOrder(zeros, steps) + inSmallTable(zeros, steps);
            total += divide(new long[16], 1, steps) + (chase(new Link(), steps) == null ? 0 : 1);
        }
        System.out.println(total);
    }
}
//> 6000
