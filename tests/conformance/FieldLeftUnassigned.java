// rules: D2
class Main {
    static _ByValue class Span {
        int from, to;
        Span(int from) { this.from = from; } // error
    }
}
