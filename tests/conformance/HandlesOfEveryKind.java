// rules: S3 B4 M1 C1
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.function.UnaryOperator;

class Main {
    public interface Scalable { Vec scale(double by); default String describe() { return "a " + this; } }
    public _ByValue record Vec(double x, float y, String name) implements Scalable {
        public Vec scale(double by) { return new Vec(x * by, (float) (y * by), name); }
        private Vec plus(Vec other) { return new Vec(x + other.x, y + other.y, name + other.name); }
    }
    _ByValue record Segment(Vec from, Vec to) {}
    _ByValue record Nothing() {}
    static class Body { Vec at = new Vec(1, 1, "b"); Vec moved(Vec by) { return at.plus(by); } }
    static class Stuck extends Body { @Override Vec moved(Vec by) { return at; } }
    static Vec origin = new Vec(0, 0, "o");

    static Nothing nothing(Nothing a, int n, Nothing b) { System.out.println(n); return a; }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        MethodHandle make = lookup.findConstructor(Vec.class, methodType(void.class, double.class, float.class, String.class));
        Vec v = (Vec) make.invokeExact(1.0, 2f, "v");
        MethodHandle plus = lookup.findVirtual(Vec.class, "plus", methodType(Vec.class, Vec.class));
        MethodHandle scale = lookup.findVirtual(Scalable.class, "scale", methodType(Vec.class, double.class));
        System.out.println((Vec) plus.invokeExact(v, v) + " " + (Vec) scale.invoke(v, 3) + " " + plus.bindTo(v).invokeWithArguments(origin));
        System.out.println(lookup.findVirtual(Vec.class, "describe", methodType(String.class)).invoke(v));
        MethodHandle moved = lookup.findVirtual(Body.class, "moved", plus.type().dropParameterTypes(0, 1));
        System.out.println((Vec) moved.invoke(new Body(), v) + " " + (Vec) moved.invoke(new Stuck(), v));

        Segment segment = (Segment) lookup.findConstructor(Segment.class, methodType(void.class, Vec.class, Vec.class)).invokeExact(origin, v);
        System.out.println((Vec) lookup.findGetter(Segment.class, "to", Vec.class).invokeExact(segment) + " " + lookup.findGetter(Vec.class, "y", float.class).invoke(v));
        Body body = new Body();
        lookup.findSetter(Body.class, "at", Vec.class).invokeExact(body, v);
        lookup.findStaticSetter(Main.class, "origin", Vec.class).invokeExact(v.scale(2));
        System.out.println(body.at + " " + origin + " " + lookup.findStaticGetter(Main.class, "origin", Vec.class).invoke());

        Vec[] pair = {v, origin};
        MethodHandles.arrayElementSetter(Vec[].class).invokeExact(pair, 0, v.scale(-1));
        System.out.println((Vec) plus.asSpreader(Vec[].class, 2).invokeExact(pair) + " " + MethodHandles.arrayElementGetter(Object[].class).invoke(pair, 0));
        Vec[] collected = (Vec[]) MethodHandles.identity(Vec[].class).asCollector(Vec[].class, 2).invokeExact(v, origin);
        System.out.println(collected[1]);
        System.out.println((Nothing) lookup.findStatic(Main.class, "nothing", methodType(Nothing.class, Nothing.class, int.class, Nothing.class))
                .invokeExact(new Nothing(), 7, new Nothing()));

        System.out.println(MethodHandleProxies.asInterfaceInstance(Scalable.class, scale.bindTo(v)).scale(4));
        @SuppressWarnings("unchecked")
        var doubled = (UnaryOperator<Vec>) LambdaMetafactory.metafactory(lookup, "apply", methodType(UnaryOperator.class, Vec.class),
                methodType(Object.class, Object.class), plus, methodType(Vec.class, Vec.class)).getTarget().invokeExact(v);
        System.out.println(doubled.apply(v));
    }
}
//> Vec[x=2.0, y=4.0, name=vv] Vec[x=3.0, y=6.0, name=v] Vec[x=1.0, y=2.0, name=vo]
//> a Vec[x=1.0, y=2.0, name=v]
//> Vec[x=2.0, y=3.0, name=bv] Vec[x=1.0, y=1.0, name=b]
//> Vec[x=1.0, y=2.0, name=v] 2.0
//> Vec[x=1.0, y=2.0, name=v] Vec[x=2.0, y=4.0, name=v] Vec[x=2.0, y=4.0, name=v]
//> Vec[x=1.0, y=2.0, name=vv] Vec[x=-1.0, y=-2.0, name=v]
//> Vec[x=2.0, y=4.0, name=v]
//> 7
//> Nothing[]
//> Vec[x=4.0, y=8.0, name=v]
//> Vec[x=2.0, y=4.0, name=vv]
