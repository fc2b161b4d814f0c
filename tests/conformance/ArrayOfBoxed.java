// rules: N3 A1
class Main {
    _ByValue record Point(int x, int y) {}
    @byval.Boxed Point[] points; // error
}
