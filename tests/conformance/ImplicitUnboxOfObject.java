// rules: B3
class Main {
    _ByValue record Point(int x, int y) {}
    static Point narrow(Object o) {
        return o; // error
    }
}
