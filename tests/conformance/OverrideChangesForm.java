// rules: N3
class Main {
    _ByValue record Point(int x, int y) {}
    interface Finder { Point find(); }
    static class Lazy implements Finder {
        public @byval.Boxed Point find() { return null; } // error
    }
}
