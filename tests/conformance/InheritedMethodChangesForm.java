// rules: N3
class Main {
    _ByValue record Point(int x, int y) {}
    interface Plotter { void plot(@byval.Boxed Point p); }
    static class Pen { public void plot(Point p) {} }
    static class PenPlotter extends Pen implements Plotter {} // error
}
