// rules: D1
class Main {
    _ByValue static int twice(int n) { return 2 * n; } // error
}
