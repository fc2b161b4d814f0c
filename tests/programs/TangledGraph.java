// A graph so large that the collector's threads share it, and so tangled that they race for each object.
import java.lang.ref.WeakReference;
import java.util.SplittableRandom;

class Main {
    record Edge(Node to, int id) {}

    static class Node {
        int id;
        Edge[] edges;
        WeakReference<Node> weak;
    }

    static final SplittableRandom RANDOM = new SplittableRandom(1);

    static Node[] tangle(int count) {
        Node[] all = new Node[count];
        for (int id = 0; id < count; id++) {
            all[id] = new Node();
            all[id].id = id;
            all[id].edges = new Edge[id % 500 == 0 ? 300 : 3];
        }
        for (Node node : all) {
            for (int i = 0; i < node.edges.length; i++) {
                int id = RANDOM.nextInt(i == 0 ? 64 : count);
                node.edges[i] = new Edge(all[id], id);
            }
            if (node.id % 16 == 0) node.weak = new WeakReference<>(node.edges[1].to());
        }
        return all;
    }

    /** Each frame pins a node, so that some lines stay while their neighbours move. */
    static int faults(Node[] all, int depth, boolean wholeHeap) {
        if (depth > 0) {
            Node pinned = all[RANDOM.nextInt(all.length)];
            return faults(all, depth - 1, wholeHeap) + (all[pinned.id] == pinned ? 0 : 1);
        }
        if (wholeHeap) System.gc();
        int faults = 0;
        for (Node node : all) {
            for (Edge edge : node.edges) faults += edge.to() == all[edge.id()] ? 0 : 1;
            faults += node.weak == null || node.weak.get() == node.edges[1].to() ? 0 : 1;
        }
        return faults;
    }

    public static void main(String[] args) {
        int faults = 0;
        for (int round = 0; round < 30; round++) {
            faults += faults(tangle(50_000), 200, round % 3 == 0);
        }
        System.out.println(faults + " faults");
    }
}
//> 0 faults
