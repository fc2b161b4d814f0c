// rules: M3
class Main {
    _ByValue record Point(int x, int y) {}
    static int run() {
        Point p;
        return p.x(); // error
    }
}
