import java.util.concurrent.atomic.AtomicInteger;

// S4: a race may mix the fields of two values, but tears no field, breaks no reference and touches no neighbour.
public class RacingFields {
    _ByValue record Mixed(byte tag, long wide, double real, int[] cell) {
        static Mixed of(int n) { return new Mixed((byte) n, -(n & 1), -(n & 1) * 0.1, new int[] {n, ~n}); }

        boolean hasWholeFields() {
            return (wide == 0 || wide == -1) && (real == 0 || real == -0.1) && (cell == null || cell.length == 2);
        }
    }

    _ByValue record Three(byte a, byte b, byte c) {
        Three next() { return new Three((byte) (a + 1), (byte) (b + 2), (byte) (c + 3)); }
    }

    _ByValue record Two(byte a, byte b) {}

    Mixed mixed;
    Three left, right;

    static void raise(Two[] twos, int from, int to) {
        for (int i = from; i < to; i++) {
            twos[i] = new Two((byte) (twos[i].a() + 1), twos[i].b());
        }
    }

    public static void main(String[] args) throws Exception {
        RacingFields holder = new RacingFields();
        Mixed[] array = new Mixed[3], copy = new Mixed[3];
        Race.watch("field", n -> holder.mixed = Mixed.of(n), () -> holder.mixed.hasWholeFields());
        Race.watch("element", n -> array[1] = Mixed.of(n), () -> array[1].hasWholeFields());
        Race.watch("arraycopy", n -> {
            array[n % 3] = Mixed.of(n);
            System.arraycopy(array, 0, copy, 0, 3);
        }, () -> copy[1].hasWholeFields());

        // Each thread has variables of its own, right beside those of the other. A loop's range ends inside a vector.
        Three[] threes = new Three[2];
        Two[] twos = new Two[43];
        AtomicInteger lost = new AtomicInteger();
        Race.together(2, number -> {
            Three expected = new Three((byte) 0, (byte) 0, (byte) 0);
            for (int step = 0; step < Race.STEPS; step++) {
                expected = expected.next();
                Three field = number == 0 ? (holder.left = holder.left.next()) : (holder.right = holder.right.next());
                threes[number] = threes[number].next();
                raise(twos, 21 * number, 21 + 22 * number);
                if (field != expected || threes[number] != expected || twos[20 + number].a() != expected.a()) {
                    lost.incrementAndGet();
                }
            }
        });
        System.out.println("neighbours: " + lost + " wrong");
    }
}
//> field: 0 wrong
//> element: 0 wrong
//> arraycopy: 0 wrong
//> neighbours: 0 wrong
