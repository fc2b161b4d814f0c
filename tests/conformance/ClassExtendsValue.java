// rules: D3
class Main {
    static _ByValue class Unit {}
    static class Derived extends Unit {} // error
}
