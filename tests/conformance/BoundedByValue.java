// rules: N3
class Main {
    _ByValue record Point(int x, int y) {}
    static <T extends Point> void plot(T point) {} // error
}
