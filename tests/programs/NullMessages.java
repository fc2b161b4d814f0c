import java.util.List;
import java.util.Map;

// A NullPointerException says what failed and what was null.
public class NullMessages {
    static NullMessages root;
    NullMessages next;
    long weight;
    int[][] grid = new int[2][];

    static void show(Runnable action) {
        try {
            action.run();
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    static Map<String, List<Integer>> nothing(String[] keys, long limit, Object other) {
        return null;
    }

    public static void main(String[] args) {
        NullMessages node = new NullMessages();
        show(() -> root.next = null);
        show(() -> new NullMessages().next.weight++);
        show(() -> System.out.println(new NullMessages().grid[1][0]));
        show(() -> new NullMessages().grid[args.length + 1][0] += 2);
        show(() -> nothing(args, 1, null).get("key"));
        show(() -> System.out.println((args.length > 0 ? node.next : root).grid.length));
        show(() -> System.out.println(((String) (Object) root).repeat(2)));
        show(() -> { synchronized (root) { root = node; } });
        show(() -> { throw null; });
        show(() -> { throw new NullPointerException(); });
        show(() -> System.arraycopy(null, 0, args, 0, 0));
        show(node::follow);
    }

    void follow() {
        next = this;
        next.next.next.next.next.next.grid[0][1] = 1;
    }
}
//> Cannot assign field "next" because "NullMessages.root" is null
//> Cannot read field "weight" because "next" is null
//> Cannot load from int array because "grid[1]" is null
//> Cannot load from int array because "grid[...]" is null
//> Cannot invoke "java.util.Map.get(Object)" because the return value of "NullMessages.nothing(String[], long, Object)" is null
//> Cannot read field "grid"
//> Cannot invoke "String.repeat(int)" because "NullMessages.root" is null
//> Cannot enter synchronized block because "NullMessages.root" is null
//> Cannot throw exception because "null" is null
//> null
//> null
//> Cannot store to int array because "next.next.next.grid[0]" is null
