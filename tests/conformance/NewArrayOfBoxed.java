// rules: N3
class Main {
    _ByValue record Point(int x, int y) {}
    Object points = new @byval.Boxed Point[2][3]; // error
}
