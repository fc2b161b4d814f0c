// rules: D4
class Main {
    _ByValue interface Shape {} // error
}
