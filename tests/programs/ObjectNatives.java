import java.util.Arrays;

// Cloning, copying and interning, with the exceptions that they throw.
public class ObjectNatives implements Cloneable {
    final String name = "original";
    long count = 7;

    static void copy(Object from, int start, Object to, int at, int length) {
        try {
            System.arraycopy(from, start, to, at, length);
            System.out.println(Arrays.deepToString(new Object[] {to}));
        } catch (IndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        } catch (ArrayStoreException e) {
            System.out.println(e.getClass().getName() + " " + Arrays.deepToString(new Object[] {to}));
        }
    }

    static class Plain {
        Object attempt() {
            try {
                return clone();
            } catch (CloneNotSupportedException e) {
                return e;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ObjectNatives original = new ObjectNatives();
        synchronized (original) {
            ObjectNatives twin = (ObjectNatives) original.clone();
            System.out.println(twin.name + " " + twin.count + " " + Thread.holdsLock(twin));
        }
        System.out.println(new Plain().attempt());
        try {
            System.out.println((int[]) (Object) original.name);
        } catch (ClassCastException e) {
            System.out.println(e.getMessage());
        }
        int hash = original.hashCode();
        System.gc();
        System.out.println(hash == System.identityHashCode(original) && System.identityHashCode(null) == 0);
        System.out.println(new StringBuilder("orig").append("inal").toString().intern() == original.name);

        int[] numbers = {1, 2, 3, 4};
        copy(numbers, 0, numbers, 1, 3);
        copy(numbers, 4, numbers, 4, 0);
        copy(numbers, 2, numbers, 0, 3);
        copy(numbers, 1, numbers, 1, Integer.MAX_VALUE);
        copy(numbers, 0, numbers, 0, -1);
        copy(numbers, 0, new long[1], 0, 0);
        copy("text", 0, numbers, 0, 0);
        copy(new Object[] {"a", null, 3, "d"}, 0, new String[] {"w", "x", "y", "z"}, 0, 4);
    }
}
//> original 7 false
//> java.lang.CloneNotSupportedException: ObjectNatives$Plain
//> class java.lang.String cannot be cast to class [I (java.lang.String and [I are in module java.base of loader 'bootstrap')
//> true
//> true
//> [[1, 1, 2, 3]]
//> [[1, 1, 2, 3]]
//> arraycopy: last source index 5 out of bounds for int[4]
//> arraycopy: last source index 2147483648 out of bounds for int[4]
//> arraycopy: length -1 is negative
//> java.lang.ArrayStoreException [[0]]
//> java.lang.ArrayStoreException [[1, 1, 2, 3]]
//> java.lang.ArrayStoreException [[a, null, y, z]]
