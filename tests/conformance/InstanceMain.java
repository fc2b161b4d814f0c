// rules: D1 D8 M2 E1
class Main {
    _ByValue class Meter { int reading; Meter(int reading) { this.reading = reading; } int total() { return base + reading; } }
    int base = 40;
    Meter unset;

    void main() {
        Meter meter = __MakeValue(2);
        IO.println(meter.total() + " " + (meter == new Meter(2)) + " " + (unset == new Meter(0)) + " " + unset.equals(new Meter(0)));
        try {
            unset.total();
        } catch (NullPointerException e) {
            IO.println("the default value has no enclosing instance");
        }
    }
}
//> 42 true false true
//> the default value has no enclosing instance
