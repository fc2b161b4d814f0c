// With an argument, writes graphs in which a value's own fields lead to other places that hold it. Without, reads them.
import java.io.*;
import java.nio.file.*;
import java.util.*;

class Cycles {
    static _ByValue class Edge implements Serializable {
        Node target; int weight;
        Edge(Node target, int weight) { this.target = target; this.weight = weight; }
        @Override public String toString() { return (target == null ? null : target.name) + ":" + weight; }
    }
    static _ByValue class Route implements Serializable {
        Edge first; String label;
        Route(Edge first, String label) { this.first = first; this.label = label; }
    }
    record Step(Edge edge) implements Serializable {}

    static class Node implements Serializable {
        String name; Edge edge; volatile Edge shared; Edge[] edges; Route route; Object other;
        Node(String name) { this.name = name; }
    }
    static class Resetting extends Node {
        Resetting() { super("resetting"); }
        private void readObject(ObjectInputStream in) throws Exception { in.defaultReadObject(); edge = new Edge(this, -1); }
    }
    static class Custom extends Node {
        transient Edge extra;
        Custom() { super("custom"); }
        private void writeObject(ObjectOutputStream out) throws Exception { out.writeObject(Node.class.getDeclaredField("edge").get(this)); }
        private void readObject(ObjectInputStream in) throws Exception { extra = (Edge) in.readObject(); }
    }

    static Node leadingTo(Node target) {
        Node start = new Node("start");
        start.edge = target.edge = new Edge(target, 7);
        return start;
    }

    static void write(String name, Node node) throws IOException {
        try (var out = new ObjectOutputStream(Files.newOutputStream(Path.of(name)))) { out.writeObject(node); }
    }

    static String read(String name) throws Exception {
        try (var in = new ObjectInputStream(Files.newInputStream(Path.of(name)))) {
            Node node = ((Node) in.readObject()).edge.target;
            return node.edge + " " + node.shared + " " + Arrays.toString(node.edges) + " " + node.route + " " + node.other;
        } catch (InvalidObjectException e) {
            return "refused, naming the class: " + e.getMessage().contains("@Boxed Cycles$Edge");
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Node all = new Node("all"), start = leadingTo(all);
            all.shared = all.edge;
            all.edges = Arrays.copyOf(new Edge[] {all.edge, new Edge(start, 1), all.edge}, 4);
            all.route = new Route(all.edge, "nested");
            write("places", start);
            write("reset", leadingTo(new Resetting()));
            write("custom", leadingTo(new Custom()));
            Node withRecord = new Node("record");
            start = leadingTo(withRecord);
            withRecord.other = new Step(withRecord.edge);
            write("record", start);
            return;
        }
        Set<String> outcomes = new LinkedHashSet<>();
        for (int i = 0; i < Integer.getInteger("rounds"); i++) {
            for (String name : List.of("places", "reset", "custom", "record")) outcomes.add(name + ": " + read(name));
        }
        outcomes.forEach(System.out::println);
    }
}
//> places: all:7 all:7 [all:7, start:1, all:7, null:0] Route[first=all:7, label=nested] null
//> reset: resetting:-1 null:0 null Route[first=null:0, label=null] null
//> custom: refused, naming the class: true
//> record: refused, naming the class: true
