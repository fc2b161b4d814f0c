// rules: M2 M1
class Main {
    _ByValue record Point(int x, int y) {}
    Point where = __MakeValue("1", 2); // error
}
