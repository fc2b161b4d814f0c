// An object that the JIT removes keeps its fields, whichever path turns out to need it.
class Main {
    static final class Cell { int total; Object item; }
    static volatile int ticks;
    static Object kept;

    static int sizeOf(Object o) { return o instanceof int[] array ? array.length : 1; }

    /** The loop asks for the length of what is no array, behind a test that is not folded yet. */
    static int testedInLoop(int n) {
        Cell counter = new Cell(), holder = new Cell();
        holder.item = counter;
        ticks++;
        Object item = holder.item;
        for (int i = 0; i < n; i++) counter.total += sizeOf(item);
        return counter.total;
    }

    /** The loop reaches the object that it updates only through another. */
    static int updatedThroughHolder(int n) {
        Cell inner = new Cell(), outer = new Cell();
        outer.item = inner;
        for (int i = 0; i < n; i++) {
            ticks++;
            ((Cell) outer.item).total += i;
        }
        return inner.total;
    }

    /** A trip lets an object escape that the next one updates. */
    static int escapesInLoop(int n) {
        Cell inner = new Cell(), outer = new Cell();
        outer.item = inner;
        for (int i = 0; i < n; i++) {
            ticks++;
            inner.total++;
            if (i == 3) kept = outer.item;
        }
        return ((Cell) kept).total;
    }

    /** One side of a merge drops a holder, and what that held lives on by itself. */
    static int heldOnOneSide(boolean which) {
        Cell counter = new Cell(), middle = new Cell(), outer = new Cell();
        counter.total = 5;
        middle.item = counter;
        if (which) outer.item = middle;
        else counter.total = 6;
        ticks++;
        return counter.total + (outer.item == null ? 10 : 20);
    }

    static int swapsInLoop(int n) {
        Cell a = new Cell(), b = new Cell(), holder = new Cell();
        holder.item = a;
        for (int i = 0; i < n; i++) {
            ticks++;
            ((Cell) holder.item).total++;
            holder.item = holder.item == a ? b : a;
        }
        return a.total * 100 + b.total;
    }

    public static void main(String[] args) {
        var outcomes = new java.util.LinkedHashSet<String>();
        for (int round = 0; round < 5000; round++) {
            sizeOf(new int[3]);
            outcomes.add(testedInLoop(10) + " " + updatedThroughHolder(10) + " " + escapesInLoop(10) + " "
                + heldOnOneSide(true) + " " + heldOnOneSide(false) + " " + swapsInLoop(7));
        }
        System.out.println(outcomes);
    }
}
//> [10 45 10 25 16 403]
