// rules: D2
class Main {
    static _ByValue class Code {
        final int ok = 200;
        boolean is(int status) {
            return switch (status) { case ok -> true; default -> false; }; // error
        }
    }
}
