// rules: M4 D2
class Main {
    static _ByValue class Point { int x = 0; }
    static void run(Point[] points) {
        points[0].x = 1; // error
    }
}
