// rules: B2 D2
class Main {
    static _ByValue class Counter { int count = 0; }
    static void bump(@byval.Boxed Counter box) {
        box.count = 1; // error
    }
}
