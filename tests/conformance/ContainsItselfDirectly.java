// rules: D7 D6
class Main {
    _ByValue record Chain<T>(T head, Chain<String> tail) {} // error
}
