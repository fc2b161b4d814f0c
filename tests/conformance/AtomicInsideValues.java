// rules: S4 A1 D6
import byval.ByValue;

class Main {
    @ByValue(atomic = true) record Whole(long a, long b, String tag) {}
    _ByValue record Outer(byte pad, Whole whole) {}
    static final Outer[] source = new Outer[4];
    static volatile boolean done;

    static boolean torn(Whole w) { return w.a() != -w.b() || (w.tag() == null) != (w.a() % 2 == 0); }

    public static void main(String[] args) throws Exception {
        Thread writer = new Thread(() -> {
            for (long i = 0; !done; i++) source[(int) i & 3] = new Outer((byte) i, new Whole(i / 4, -(i / 4), i / 4 % 2 == 0 ? null : "odd"));
        });
        writer.start();
        int torn = 0;
        Outer[] copy = new Outer[4];
        for (int i = 0; i < 50_000; i++) {
            System.arraycopy(source, 0, copy, 0, 4);
            if (torn(copy[i & 3].whole()) || torn(source.clone()[i & 3].whole()) || torn(source[i & 3].whole())) torn++;
        }
        done = true;
        writer.join();
        System.out.println("torn: " + torn);
    }
}
//> torn: 0
