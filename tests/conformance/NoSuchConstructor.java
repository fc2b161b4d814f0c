// rules: M1
class Main {
    _ByValue record Point(int x, int y) {}
    Point origin = new Point(); // error
}
