// rules: N2 B2 D7 E1
import byval.Boxed;
import java.util.*;

class Main {
    _ByValue record Id(int n) {}
    record Link(@Boxed Id onDeclaration, Main.@Boxed Id onType, @Boxed Main.Id qualified) {}
    _ByValue record Compact(Main.@Boxed Id id, @Boxed Id other) { Compact { other = id; } }
    record Explicit(@Boxed Id id) { public @Boxed Id id() { return id; } }
    static Main.@Boxed Id field;
    static Main.@Boxed Id pass(final @Boxed Id id) { return id; }

    public static void main(String[] args) {
        Link link = new Link(null, null, null);
        System.out.println((link.onDeclaration() == null) + " " + (link.onType() == null) + " " + (link.qualified() == null));
        System.out.println(new Compact(null, new Id(1)) + " " + new Compact(null, null).id() + " " + new Explicit(null).id() + " " + pass(field));
        System.out.println((new Compact(new Id(1), null) == new Compact(new Id(1), null)) + " "
                + (new Compact(new Id(1), null) == new Compact(null, null)));
        List<Id> ids = Arrays.asList(new Id(1), null);
        for (@Boxed Id id : ids) System.out.print(id + " ");
        for (var id : ids) System.out.print((id == null) + " ");
        try {
            for (Id id : ids) System.out.print(id.n() + " ");
        } catch (NullPointerException e) {
            System.out.println("unboxed");
        }
        Object box = ids.get(0);
        System.out.println(((Object) (@Boxed Id) box == box) + " " + (box instanceof @Boxed Id kept && (Object) kept == box));
        List<? extends Id> wild = ids;
        System.out.println((wild.get(0) == new Id(1)) + " " + (wild.get(1) == null) + " " + (wild.get(0) == List.of(new Id(1)).get(0)));
        @Boxed Id captured = null;
        Runnable lambda = () -> { @Boxed Id inside = captured; System.out.print(inside + " "); };
        lambda.run();
        new Object() { void run() { Runnable deep = () -> System.out.println(captured); deep.run(); } }.run();
    }
}
//> true true true
//> Compact[id=null, other=null] null null null
//> true false
//> Id[n=1] null false true 1 unboxed
//> true true
//> true true true
//> null null
