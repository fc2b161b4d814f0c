// rules: A2
class Main {
    _ByValue record Metres(double n) {}
    _ByValue record Feet(double n) {}
    Object[] fine = new Metres[1];
    Feet[] bad = new Metres[1]; // error
}
