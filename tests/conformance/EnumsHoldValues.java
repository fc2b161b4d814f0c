// rules: D6 M1 N2 E1
import java.util.*;

class Main {
    _ByValue record Step(int dx, int dy) { Step plus(Step o) { return new Step(dx + o.dx, dy + o.dy); } }
    enum Way {
        UP(new Step(0, 1), null),
        RIGHT(new Step(1, 0), new Step(0, 1)) { @Override Step from(Step at) { return super.from(super.from(at)); } };
        final Step step;
        final @byval.Boxed Step previous;
        Way(Step step, @byval.Boxed Step previous) { this.step = step; this.previous = previous; }
        Step from(Step at) { return at.plus(step); }
    }
    _ByValue record Move(Way way, int times) {}

    public static void main(String[] args) {
        Step at = new Step(0, 0);
        for (Move move : new Move[] {new Move(Way.UP, 2), new Move(Way.RIGHT, 3)}) {
            for (int i = 0; i < move.times(); i++) at = switch (move.way()) { case UP, RIGHT -> move.way().from(at); };
        }
        Map<Way, Step> steps = new EnumMap<>(Way.class);
        for (Way way : Way.values()) steps.put(way, way.previous);
        System.out.println(at + " " + steps + " " + (Way.RIGHT.previous == Way.UP.step));
        System.out.println(switch (at.toString()) { case "Step[dx=6, dy=2]" -> at; default -> Way.UP.step; });
    }
}
//> Step[dx=6, dy=2] {UP=null, RIGHT=Step[dx=0, dy=1]} true
//> Step[dx=6, dy=2]
