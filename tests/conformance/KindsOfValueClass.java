// rules: D3 D4 D9 D8
import java.lang.reflect.Modifier;

class Main {
    interface Holder { _ByValue class Inside {} }
    static _ByValue class Host {
        enum Kind { ONE }
        interface Rule {}
        abstract static class Base {}
        static class Derived extends Base {}
        static synchronized int counted() { return Thread.holdsLock(Host.class) ? 1 : 0; }
        int finalize(int n) { return n; }
    }

    public static void main(String[] args) {
        for (Class<?> type : new Class<?>[] {Holder.Inside.class, Host.class, Top.class}) {
            System.out.println(type.getSuperclass().getSimpleName() + " " + Modifier.isFinal(type.getModifiers()));
        }
        System.out.println(Host.Kind.ONE + " " + Host.counted() + " " + new Host().finalize(2) + " "
                + Modifier.isFinal(Host.Derived.class.getModifiers()));
    }
}

_ByValue record Top() {}
//> Object true
//> Object true
//> Record true
//> ONE 1 2 false
