// rules: N1 A1
class Main {
    _ByValue record Point(int x, int y) {}
    static void plot(Point... points) {}
    static void run() {
        plot(new Point(1, 2), null); // error
    }
}
