// rules: N1
class Main {
    _ByValue record Point(int x, int y) {}
    interface Source { Point next(); }
    java.util.function.Supplier<Point> fine = () -> null;
    Source bad = () -> null; // error
}
