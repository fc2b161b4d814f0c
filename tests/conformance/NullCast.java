// rules: N1 B3
class Main {
    _ByValue record Point(int x, int y) {}
    Object fine = (@byval.Boxed Point) null;
    Object bad = (Point) null; // error
}
