// rules: D1
import byval.*;

class Main {
    static class _ByValue { int __MakeValue = 2; }
    static _ByValue __ByValue(_ByValue _ByValue) { return _ByValue; }
    int __MakeValue(int n) { return -n; }

    _ByValue @Deprecated private static final class Early { int n = 1; }
    public @ByValue record Imported(int n) {}
    \u005fByValue record Escaped(int n) {}

    public static void main(String[] args) {
        _ByValue value = __ByValue(new _ByValue());
        int __MakeValue = value.__MakeValue, record = new Main().__MakeValue(3);
        System.out.println(__MakeValue + " " + record + " " + (value == new _ByValue()));
        _ByValue record Local(int n) {}
        System.out.println((new Early() == new Early()) + " " + (new Imported(1) == new Imported(1)) + " "
                + (new Escaped(1) == new Escaped(1)) + " " + (new Local(1) == new Local(1)));
    }
}
//> 2 -3 false
//> true true true true
