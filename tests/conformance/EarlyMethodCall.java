// rules: D10
class Main {
    static _ByValue class Span {
        int from, to;
        Span(int from) {
            this.from = from;
            to = next(); // error
        }
        int next() { return from + 1; }
    }
}
