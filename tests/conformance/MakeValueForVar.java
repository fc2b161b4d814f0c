// rules: M2
class Main {
    static void run() {
        var where = __MakeValue(1, 2); // error
    }
}
