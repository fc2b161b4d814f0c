/**
 * A fire spreads over a grid. Each step is a five-point stencil over eight-byte cells with fields of mixed widths.
 */
public final class Wildfire {
    _ByValue record Cell(float heat, short fuel, byte moisture, boolean burning) {
        Cell next(float heatAround) {
            float warmed = heat * 0.55f + heatAround * 0.11f;
            if (burning) return new Cell(warmed + 90, (short) (fuel - 1), moisture, fuel > 1);
            if (warmed > 25 && moisture > 0) return new Cell(warmed - 5, fuel, (byte) (moisture - 1), false);
            return new Cell(warmed, fuel, moisture, warmed > 40 && fuel > 0);
        }
    }

    private final Cell[][] forest;
    private final int steps;

    Wildfire(boolean small) {
        int side = small ? 64 : 400;
        steps = small ? 25 : 50;
        forest = new Cell[side][side];
        Rng rng = new Rng();
        for (Cell[] row : forest) {
            for (int x = 0; x < side; x++) {
                row[x] = new Cell(15, (short) (1 + rng.below(30)), (byte) rng.below(4), rng.below(900) == 0);
            }
        }
    }

    private static Cell[][] copyOf(Cell[][] grid) {
        Cell[][] copy = new Cell[grid.length][];
        for (int y = 0; y < grid.length; y++) copy[y] = grid[y].clone();
        return copy;
    }

    private static void step(Cell[][] from, Cell[][] to) {
        for (int y = 1; y < from.length - 1; y++) {
            for (int x = 1; x < from[y].length - 1; x++) {
                float around = from[y - 1][x].heat() + from[y + 1][x].heat()
                        + from[y][x - 1].heat() + from[y][x + 1].heat();
                to[y][x] = from[y][x].next(around);
            }
        }
    }

    long round() {
        Cell[][] now = copyOf(forest);
        Cell[][] next = copyOf(forest);
        for (int i = 0; i < steps; i++) {
            step(now, next);
            Cell[][] spare = now;
            now = next;
            next = spare;
        }
        long checksum = 0;
        for (Cell[] row : now) {
            for (Cell cell : row) {
                checksum = checksum * 31 + Float.floatToRawIntBits(cell.heat()) + cell.fuel();
                if (cell.burning()) checksum++;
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
        Wildfire work = new Wildfire(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
