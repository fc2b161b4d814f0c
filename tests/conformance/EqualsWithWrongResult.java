// rules: E3 E4
class Main {
    static _ByValue class Unit {
        public int equals(Object other) { return 0; } // error
        public int hashCode() { return 0; }
    }
}
