// rules: E5
class Main {
    _ByValue record Point(int x, int y) {}
    String copy = new Point(1, 2).clone(); // error
}
