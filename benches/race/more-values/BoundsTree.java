/**
 * A tree of bounding boxes over moving sprites. The nodes are ordinary linked objects whose fields are values: they
 * are rewritten as the sprites move, and read by range queries.
 */
public final class BoundsTree {
    _ByValue record Point(int x, int y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
        Point min(Point other) { return new Point(Math.min(x, other.x), Math.min(y, other.y)); }
        Point max(Point other) { return new Point(Math.max(x, other.x), Math.max(y, other.y)); }
        boolean within(Point limit) { return x <= limit.x && y <= limit.y; }
    }

    _ByValue record Box(Point low, Point high) {
        Box union(Box other) { return new Box(low.min(other.low), high.max(other.high)); }
        Box moved(Point by) { return new Box(low.plus(by), high.plus(by)); }
        boolean touches(Box other) { return low.within(other.high) && other.low.within(high); }
        boolean covers(Box other) { return low.within(other.low) && other.high.within(high); }
    }

    _ByValue record Tally(int count, long mass) {
        Tally plus(Tally other) { return new Tally(count + other.count, mass + other.mass); }
    }

    static final class Node {
        Node left;
        Node right;
        Box bounds;
        Point velocity = new Point(0, 0);
        Tally tally;

        void advance() {
            if (left == null) {
                bounds = bounds.moved(velocity);
            } else {
                left.advance();
                right.advance();
                bounds = left.bounds.union(right.bounds);
            }
        }

        Tally inside(Box window) {
            if (!window.touches(bounds)) return new Tally(0, 0);
            if (left == null || window.covers(bounds)) return tally;
            return left.inside(window).plus(right.inside(window));
        }
    }

    private static final int WORLD = 1 << 16;

    private final int depth;
    private final int frames;

    BoundsTree(boolean small) {
        depth = small ? 10 : 15;
        frames = small ? 8 : 25;
    }

    private static Node build(Rng rng, Point corner, Point size, int depth) {
        Node node = new Node();
        if (depth == 0) {
            Point at = corner.plus(new Point(rng.below(size.x()), rng.below(size.y())));
            node.bounds = new Box(at, at.plus(new Point(40, 40)));
            node.velocity = new Point(rng.below(9) - 4, rng.below(9) - 4);
            node.tally = new Tally(1, rng.below(1000));
            return node;
        }
        boolean wide = size.x() >= size.y();
        Point half = wide ? new Point(size.x() / 2, size.y()) : new Point(size.x(), size.y() / 2);
        node.left = build(rng, corner, half, depth - 1);
        node.right = build(rng, corner.plus(wide ? new Point(half.x(), 0) : new Point(0, half.y())), half, depth - 1);
        node.bounds = node.left.bounds.union(node.right.bounds);
        node.tally = node.left.tally.plus(node.right.tally);
        return node;
    }

    long round() {
        Rng rng = new Rng();
        Node root = build(rng, new Point(0, 0), new Point(WORLD, WORLD), depth);
        long checksum = 0;
        for (int frame = 0; frame < frames; frame++) {
            root.advance();
            for (int query = 0; query < 200; query++) {
                Point corner = new Point(rng.below(WORLD), rng.below(WORLD));
                Tally seen = root.inside(new Box(corner, corner.plus(new Point(4000, 3000))));
                checksum = checksum * 31 + seen.mass() + seen.count();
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
        BoundsTree work = new BoundsTree(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
