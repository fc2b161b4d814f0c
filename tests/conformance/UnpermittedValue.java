// rules: D5
class Main {
    sealed interface Shape permits Dot {}
    _ByValue record Dot() implements Shape {}
    _ByValue record Line() implements Shape {} // error
}
