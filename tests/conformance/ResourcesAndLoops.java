// rules: B4 D5 M4 A1
import java.util.*;

class Main {
    _ByValue record Lease(String name, List<String> log) implements AutoCloseable {
        public void close() { log.add("closed " + name); if (name.equals("bad")) throw new IllegalStateException(name); }
    }
    _ByValue record Cell(int n) {}
    _ByValue record Range(int from, int to) implements Iterable<Cell> {
        public Iterator<Cell> iterator() {
            return new Iterator<>() {
                Cell next = new Cell(from);
                public boolean hasNext() { return next.n() < to; }
                public Cell next() { Cell now = next; next = new Cell(now.n() + 1); return now; }
            };
        }
    }
    static Lease open(String name, List<String> log) { return new Lease(name, log); }

    public static void main(String[] args) {
        List<String> log = new ArrayList<>();
        Lease outer = open("outer", log);
        try (outer; Lease a = open("a", log); var bad = new Lease("bad", log); @byval.Boxed Lease none = null) {
            throw new IllegalArgumentException(a.name());
        } catch (IllegalArgumentException e) {
            System.out.println(log + " " + e.getMessage() + " " + e.getSuppressed()[0].getMessage());
        }
        int sum = 0;
        for (Cell cell : new Range(1, 5)) sum += cell.n();
        Cell[] cells = new Cell[2];
        for (var cell : cells) { cell = new Cell(9); sum += cell.n(); }
        Object last = null;
        for (Object box : cells) { if (box == last) sum = -1; last = box; }
        new Range(7, 9).forEach(System.out::print);
        System.out.println(" " + sum + " " + cells[0]);
    }
}
//> [closed bad, closed a, closed outer] a bad
//> Cell[n=7]Cell[n=8] 28 Cell[n=0]
