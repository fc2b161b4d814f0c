// rules: A2 A1 E3 M3
import java.util.*;

class Main {
    _ByValue record Px(byte level, String tag) { @Override public String toString() { return tag + level; } }
    static Px px(int n) { return new Px((byte) n, "p"); }

    public static void main(String[] args) {
        Px[] row = new Px[5];
        Arrays.fill(row, 1, 3, px(7));
        System.out.println(Arrays.toString(row));
        Arrays.setAll(row, Main::px);
        Px[] part = Arrays.copyOfRange(row, 1, 4);
        System.out.println(Arrays.toString(part) + " " + Arrays.equals(row, row.clone()) + " " + Arrays.mismatch(row, part));
        List<Px> view = Arrays.asList(row);
        Collections.reverse(view);
        Collections.swap(view, 0, 1);
        System.out.println(row[0] + " " + view.indexOf(px(0)) + " " + (Arrays.hashCode(row) == view.hashCode()));
        Px[][] grid = new Px[2][2];
        grid[1][0] = px(1);
        System.out.println(Arrays.deepToString(grid) + " " + Arrays.deepEquals(grid, new Px[][] {new Px[2], {px(1), grid[0][0]}}));
        Arrays.parallelPrefix(part, (a, b) -> px(a.level() + b.level()));
        System.out.println(List.of(part));
    }
}
//> [null0, p7, p7, null0, null0]
//> [p1, p2, p3] true 0
//> p3 4 true
//> [[null0, null0], [p1, null0]] true
//> [p1, p3, p6]
