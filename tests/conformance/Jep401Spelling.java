// rules: D1
class Main {
    static int value;
    value record Point(int x, int y) {} // error
}
