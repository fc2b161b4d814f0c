// rules: D3
class Main {
    static _ByValue class Unit extends Object {} // error
}
