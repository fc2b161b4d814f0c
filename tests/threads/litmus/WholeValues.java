import byval.ByValue;

// S4: a volatile field, and every variable of an atomic class, is read and written whole.
public class WholeValues {
    _ByValue record Plain(long a, double b, int c, String d) {
        static Plain of(int n) { return new Plain(n, n, n, n % 2 == 0 ? null : "odd"); }

        boolean isWhole() { return a == c && b == c && (d == null) == (c % 2 == 0); }
    }

    @ByValue(atomic = true)
    record Atomic(long a, long b, byte c) {
        static Atomic of(int n) { return new Atomic(n, -n, (byte) n); }

        boolean isWhole() { return a == -b && c == (byte) a; }
    }

    _ByValue record Outer(int tag, Atomic inner) {}

    static volatile Plain shared;
    volatile Plain field;
    Atomic atomic;
    Outer outer;

    public static void main(String[] args) throws Exception {
        WholeValues holder = new WholeValues();
        Atomic[] atomics = new Atomic[4], copies = new Atomic[4];
        Outer[] outers = new Outer[4];
        Race.watch("volatile static", n -> shared = Plain.of(n), () -> shared.isWhole());
        Race.watch("volatile field", n -> holder.field = Plain.of(n), () -> holder.field.isWhole());
        Race.watch("atomic field", n -> holder.atomic = Atomic.of(n), () -> holder.atomic.isWhole());
        Race.watch("nested", n -> holder.outer = new Outer(n, Atomic.of(n)), () -> holder.outer.inner().isWhole());
        Race.watch("element", n -> atomics[1] = Atomic.of(n), () -> atomics[1].isWhole());
        Race.watch("view", n -> atomics[1] = Atomic.of(n), () -> ((Atomic) ((Object[]) atomics)[1]).isWhole());
        Race.watch("clone", n -> outers[2] = new Outer(n, Atomic.of(n)), () -> outers.clone()[2].inner().isWhole());
        Race.watch("arraycopy", n -> {
            atomics[n & 3] = Atomic.of(n);
            System.arraycopy(atomics, 0, copies, 0, 4);
        }, () -> copies[1].isWhole() && copies[2].isWhole());
    }
}
//> volatile static: 0 wrong
//> volatile field: 0 wrong
//> atomic field: 0 wrong
//> nested: 0 wrong
//> element: 0 wrong
//> view: 0 wrong
//> clone: 0 wrong
//> arraycopy: 0 wrong
