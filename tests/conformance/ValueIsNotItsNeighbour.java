// rules: B1 B3
class Main {
    _ByValue record Metres(double n) {}
    _ByValue record Feet(double n) {}
    Feet height = (Feet) new Metres(2); // error
}
