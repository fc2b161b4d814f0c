import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** Each step needs most of a 32 MB heap, and so fails if any frame, of Java or of the VM, keeps the step before. */
public class Dropped {
    static int afterExhaustion() {
        List<long[]> filler = new ArrayList<>();
        try {
            while (true) {
                filler.add(new long[64]);
            }
        } catch (OutOfMemoryError full) {
            filler = null;
        }
        return new byte[20_000_000].length;
    }

    /** The second array is allocated by the class library, several calls down. */
    static int afterLoop() {
        int[] numbers = new int[5_000_000];
        int digits = 0;
        for (int i = 0; i < numbers.length; i += 997) {
            digits += Integer.toHexString(numbers[i] + i).length();
        }
        numbers = null;
        return "y".repeat(20_000_000).length() + Integer.signum(digits);
    }

    static boolean isCleared() {
        TreeMap<Integer, int[]> rows = new TreeMap<>();
        for (int i = 0; i < 20_000; i++) {
            rows.put(i, new int[200]);
        }
        WeakReference<Object> weak = new WeakReference<>(rows);
        rows = null;
        System.gc();
        return weak.refersTo(null);
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            System.out.println(afterExhaustion() + " " + afterLoop() + " " + isCleared());
        }
    }
}
//> 20000000 20000001 true
//> 20000000 20000001 true
//> 20000000 20000001 true
