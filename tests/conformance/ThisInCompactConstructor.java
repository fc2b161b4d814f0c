// rules: D10
class Main {
    _ByValue record Span(int from, int to) {
        Span {
            if (from > to) throw new IllegalArgumentException("bad " + this); // error
        }
    }
}
