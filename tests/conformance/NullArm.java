// rules: N1
class Main {
    _ByValue record Point(int x, int y) {}
    static Point find(boolean found) {
        Object fine = found ? new Point(1, 2) : null;
        return found ? new Point(1, 2) : null; // error
    }
}
