import java.util.Arrays;

/**
 * Dijkstra's algorithm on a road map. The edges and the entries of the binary heap are values that hold references.
 */
public final class ShortestPaths {
    static final class Town {
        Road[] roads;
        double distance;
        Town reachedFrom;
    }

    _ByValue record Road(Town to, float length) {}

    _ByValue record Visit(double distance, Town town, Town from) {
        boolean before(Visit other) { return distance < other.distance; }
    }

    static final class Frontier {
        private Visit[] heap = new Visit[16];
        private int size;

        boolean isEmpty() { return size == 0; }

        void add(Visit visit) {
            if (size == heap.length) heap = Arrays.copyOf(heap, size * 2);
            int hole = size++;
            while (hole > 0 && visit.before(heap[(hole - 1) / 2])) {
                heap[hole] = heap[(hole - 1) / 2];
                hole = (hole - 1) / 2;
            }
            heap[hole] = visit;
        }

        Visit removeNearest() {
            Visit nearest = heap[0];
            Visit last = heap[--size];
            int hole = 0;
            for (int child = 1; child < size; child = 2 * hole + 1) {
                if (child + 1 < size && heap[child + 1].before(heap[child])) child++;
                if (!heap[child].before(last)) break;
                heap[hole] = heap[child];
                hole = child;
            }
            heap[hole] = last;
            return nearest;
        }
    }

    private final Town[] towns;
    private final int searches;

    ShortestPaths(boolean small) {
        int side = small ? 40 : 200;
        searches = small ? 3 : 8;
        towns = new Town[side * side];
        Arrays.setAll(towns, i -> new Town());
        int[] offsets = {1, -1, side, -side, side + 1, -side - 1};
        Rng rng = new Rng();
        for (int i = 0; i < towns.length; i++) {
            towns[i].roads = new Road[4 + rng.below(3)];
            for (int k = 0; k < towns[i].roads.length; k++) {
                Town neighbour = towns[Math.floorMod(i + offsets[k], towns.length)];
                towns[i].roads[k] = new Road(neighbour, 1 + rng.below(9000) / 1000f);
            }
        }
    }

    private void search(Town start) {
        for (Town town : towns) town.distance = Double.POSITIVE_INFINITY;
        Frontier frontier = new Frontier();
        start.distance = 0;
        frontier.add(new Visit(0, start, null));
        while (!frontier.isEmpty()) {
            Visit visit = frontier.removeNearest();
            Town town = visit.town();
            if (visit.distance() > town.distance) continue;
            town.reachedFrom = visit.from();
            for (Road road : town.roads) {
                double distance = visit.distance() + road.length();
                if (distance < road.to().distance) {
                    road.to().distance = distance;
                    frontier.add(new Visit(distance, road.to(), town));
                }
            }
        }
    }

    long round() {
        long checksum = 0;
        for (int i = 0; i < searches; i++) {
            search(towns[i * 7919 % towns.length]);
            for (Town town = towns[towns.length / 2]; town != null; town = town.reachedFrom) {
                checksum = checksum * 31 + Double.doubleToRawLongBits(town.distance);
            }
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
        ShortestPaths work = new ShortestPaths(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
