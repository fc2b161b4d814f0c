// A processor moves initializers to a builder, and copies the types of fields without their `@Boxed`.
import byval.Boxed;

@Boilerplate.Infer
class Main {
    public static void main(String[] args) {
        Route route = new Route.Builder().build();
        System.out.println(route + " " + route.via());
//> Route[lanes=2, name=main, start=Point[x=1, y=2], via=null] null
        System.out.println(new Route.Builder().via(route.start()).via(null).lanes(3).build().via() == null);
//> true
        @Boxed Point box = new Point(3, 4);
        System.out.println((Object) new Route.Builder().via(box).build().via() == box);
//> true
        // The getter of a plain field stays plain, so each result is boxed anew.
        System.out.println((Object) route.start() == (Object) route.start());
//> false
        System.out.println((new Route[1])[0]);
//> Route[lanes=0, name=null, start=Point[x=0, y=0], via=null]
        Val end = new Trip(null).end();
        System.out.println(end);
//> null
    }
}

_ByValue record Point(int x, int y) {}

@Boilerplate.Build
_ByValue class Route {
    int lanes = 2;
    String name = "main";
    Point start = __MakeValue(1, 2);
    @Boxed Point via;
}

@Boilerplate.Build
class Trip {
    @Boxed Point end;
}
