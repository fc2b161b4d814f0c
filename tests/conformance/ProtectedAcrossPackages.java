// rules: B1 B3 N3 D8
import java.util.*;

class Main {
    _ByValue record Id(int n) {}
    static class Ids extends Vector<Id> {
        Id last = new Id(0);
        private Id secret(Id id) { return new Id(-id.n()); }
        class Cursor {
            Id first() { return (Id) elementData[0]; }
            void add(Id id) { Ids.super.add(last = secret(id)); }
        }
    }
    static class Base { Id twice(Id id) { return new Id(2 * id.n()); } }
    static class Derived extends Base {
        @Override Id twice(Id id) { return id; }
        class Inner { Id ask(Id id) { return Derived.super.twice(id); } }
    }

    public static void main(String[] args) {
        Ids ids = new Ids();
        ids.new Cursor().add(new Id(3));
        System.out.println(ids.new Cursor().first() + " " + ids.last + " " + new Derived().new Inner().ask(new Id(4)));
    }
}
//> Id[n=-3] Id[n=-3] Id[n=8]
