// rules: D10
class Main {
    static _ByValue class Span {
        int width = this.ends.length; // error
        int[] ends = {1, 2};
    }
}
