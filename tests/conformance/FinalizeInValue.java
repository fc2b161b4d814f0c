// rules: D9
class Main {
    static _ByValue class Handle {
        protected void finalize() {} // error
    }
}
