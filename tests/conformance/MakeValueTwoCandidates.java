// rules: M2
class Main {
    _ByValue record Point(int x, int y) {}
    _ByValue record Size(int w, int h) {}
    static void draw(int layer, Point p) {}
    static void draw(String layer, Size s) {}
    static void run() {
        draw(1, __MakeValue(1, 2)); // error
    }
}
