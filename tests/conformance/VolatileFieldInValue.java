// rules: D2 S4
class Main {
    static _ByValue class Flag {
        volatile boolean set; // error
    }
}
