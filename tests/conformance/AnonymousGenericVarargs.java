// rules: A2 N2 D8
import java.util.Arrays;

class Main {
    _ByValue record Id(int n) {}
    static class Bag<T> {
        final String text;
        @SafeVarargs Bag(T first, T... rest) { text = first + " " + Arrays.toString(rest); }
    }
    static class Ids extends Bag<Id> { Ids(Id id) { super(null, id, null); } }

    public static void main(String[] args) {
        Id id = new Id(1);
        System.out.println(new Ids(id).text);
        System.out.println(new Bag<Id>(null, id) {}.text + " " + new Bag<>(id, id, null) {}.text);
    }
}
//> null [Id[n=1], null]
//> null [Id[n=1]] Id[n=1] [Id[n=1], null]
