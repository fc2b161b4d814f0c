// rules: B2 B1 E2
import java.lang.ref.WeakReference;
import java.util.*;

class Main {
    _ByValue record Key(int id) {}

    public static void main(String[] args) {
        Key key = new Key(1);
        @byval.Boxed Key box = key;
        WeakReference<Key> weak = new WeakReference<>(box);
        Map<Key, String> byEquality = new WeakHashMap<>(), byIdentity = new IdentityHashMap<>();
        byEquality.put(box, "found");
        byIdentity.put(box, "found");
        System.gc();
        System.out.println(weak.refersTo(box) + " " + weak.refersTo(key) + " " + (weak.get() == key));
        System.out.println(byEquality.get(key) + " " + byIdentity.get(key) + " " + byIdentity.get(box));
        System.out.println(((Object) Objects.requireNonNull(box) == (Object) box) + " " + Objects.equals(key, box));
    }
}
//> true false true
//> found null found
//> true true
