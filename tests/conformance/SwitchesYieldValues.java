// rules: M4 N1 N2 B1 B3 M2
import byval.Boxed;
import java.util.*;

class Main {
    _ByValue record Id(int n) { Id plus(Id o) { return new Id(n + o.n); } }
    record Wrap(Id id) {}
    enum Size { SMALL, LARGE }

    static Id pick(Object o, @Boxed Id fallback) {
        return new Id(100).plus(switch (o) {
            case String s -> switch (s) { case "one" -> __MakeValue(1); default -> fallback; };
            case Size size -> { switch (size) { case SMALL: yield new Id(2); default: } yield List.of(new Id(3)).get(0); }
            case Wrap(Id id) when id.n() > 0 -> { Id copy = id; try { yield copy; } finally { copy = new Id(-1); } }
            case Id id -> { for (Id step : new Id[] {id}) if (step.n() > 0) yield step; yield fallback; }
            default -> { synchronized (o) { yield (Id) (Object) fallback; } }
        });
    }

    static String fallThrough(Object o, Id id) {
        String text = "";
        switch (o) {
            case Integer _:
                text += id.plus(id);
            case Wrap(Id _) when id.n() > 0:
                Object box = new Id[] {id}[0];
                text += box;
                break;
            default:
        }
        return text;
    }

    public static void main(String[] args) {
        for (Object o : new Object[] {"one", "two", Size.SMALL, Size.LARGE, new Wrap(new Id(4)), new Id(5), new Id(0), 1.5}) {
            System.out.print(pick(o, new Id(9)).n() + " ");
        }
        try { pick("two", null); } catch (NullPointerException e) { System.out.println("no null arm"); }
        System.out.println(fallThrough(1, new Id(1)) + " " + fallThrough(new Wrap(new Id(0)), new Id(7)));
    }
}
//> 101 109 102 103 104 105 109 109 no null arm
//> Id[n=2]Id[n=1] Id[n=7]
