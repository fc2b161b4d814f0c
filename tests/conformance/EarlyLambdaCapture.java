// rules: D10
class Main {
    static _ByValue class Counter {
        int start = 3;
        java.util.function.IntSupplier next = () -> start + 1; // error
    }
}
