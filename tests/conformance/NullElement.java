// rules: N1 A1
class Main {
    _ByValue record Point(int x, int y) {}
    Point[] points = {new Point(1, 2), null}; // error
}
