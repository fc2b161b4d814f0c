// A generated value class is processed in its turn, and a source that declares one is taken at its word.
@Boilerplate.Source(name = "First", text = """
        @Boilerplate.Describe
        @Boilerplate.Source(name = "Second", text = "@Boilerplate.Build _ByValue class Second { int n = 2; First first; }")
        _ByValue record First(Point point, @Boilerplate.Secret int pin) {
            static First of(java.util.List<Point> points) { return new First(points.get(0), 1234); }
        }""")
class Main {
    public static void main(String[] args) {
        First first = First.of(java.util.List.of(new Point(1, 2)));
        System.out.println(new Second.Builder().first(first).build() + " " + (new Second[1])[0]);
//> Second[n=2, first=First(Point[x=1, y=2])] Second[n=0, first=First(Point[x=0, y=0])]
        System.out.println((Object) first.point() == (Object) first.point());
//> false
    }
}

_ByValue record Point(int x, int y) {}
