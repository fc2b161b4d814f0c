// rules: D6
class Main {
    _ByValue record Cell<T>(T content) {}
    Cell<int> cell; // error
}
