// rules: E1
class Main {
    _ByValue record Metres(double n) {}
    _ByValue record Feet(double n) {}
    boolean same = new Metres(1) == new Feet(1); // error
}
