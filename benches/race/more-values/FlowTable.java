import java.util.Arrays;

/**
 * Groups network packets by connection in growable flat lists, through the generated `equals` and `hashCode`.
 * The checksum does not depend on the hash function, which the language leaves open.
 */
public final class FlowTable {
    _ByValue record Endpoint(int address, char port) {}

    _ByValue record Flow(Endpoint from, Endpoint to, byte protocol) {
        Flow reversed() { return new Flow(to, from, protocol); }
    }

    static final class FlowList {
        private Flow[] items = new Flow[2];
        private int size;

        void add(Flow flow) {
            if (size == items.length) items = Arrays.copyOf(items, size * 2);
            items[size++] = flow;
        }

        int indexOf(Flow flow) {
            for (int i = 0; i < size; i++) {
                if (items[i].equals(flow)) return i;
            }
            return -1;
        }

        boolean remove(Flow flow) {
            int index = indexOf(flow);
            if (index < 0) return false;
            System.arraycopy(items, index + 1, items, index, --size - index);
            return true;
        }
    }

    private final FlowList packets = new FlowList();
    private final int bucketCount;

    FlowTable(boolean small) {
        bucketCount = small ? 127 : 4093;
        Rng rng = new Rng();
        for (int i = 0; i < (small ? 15_000 : 300_000); i++) {
            Endpoint client = new Endpoint(0x0A00_0000 + rng.below(bucketCount / 8), (char) (49_152 + rng.below(8)));
            Endpoint server = new Endpoint(0x0A01_0000 + rng.below(4), (char) (rng.below(2) == 0 ? 80 : 443));
            Flow flow = new Flow(client, server, (byte) (rng.below(8) == 0 ? 17 : 6));
            packets.add(rng.below(3) == 0 ? flow.reversed() : flow);
        }
    }

    private static FlowList bucketOf(FlowList[] buckets, Flow flow) {
        return buckets[Math.floorMod(flow.hashCode(), buckets.length)];
    }

    long round() {
        FlowList[] waiting = new FlowList[bucketCount];
        Arrays.setAll(waiting, i -> new FlowList());
        FlowList answered = new FlowList();
        for (int i = 0; i < packets.size; i++) {
            Flow flow = packets.items[i];
            Flow request = flow.reversed();
            if (bucketOf(waiting, request).remove(request)) {
                answered.add(request);
            } else if (bucketOf(waiting, flow).indexOf(flow) < 0) {
                bucketOf(waiting, flow).add(flow);
            }
        }
        long checksum = answered.size;
        for (int i = 0; i < answered.size; i++) {
            checksum = checksum * 31 + answered.items[i].from().address() + answered.items[i].to().port();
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
        FlowTable work = new FlowTable(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
