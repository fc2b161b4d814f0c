// rules: N3
class Main {
    _ByValue record Point(int x, int y) {}
    void plot(Point p) {}
    void plot(@byval.Boxed Point p) {} // error
}
