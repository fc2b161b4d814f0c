// rules: N1 N2
class Main {
    _ByValue record Point(int x, int y) {}
    static void run(java.util.List<Point> points) {
        var boxed = points.get(0);
        boxed = null;
        var plain = new Point(1, 2);
        plain = null; // error
    }
}
