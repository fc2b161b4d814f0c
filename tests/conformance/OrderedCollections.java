// rules: N3 N2 E1 D5
import java.util.*;

class Main {
    _ByValue record Version(short major, short minor) implements Comparable<Version> {
        static Version of(int major, int minor) { return new Version((short) major, (short) minor); }
        public int compareTo(Version o) { return major != o.major ? major - o.major : minor - o.minor; }
        @Override public String toString() { return major + "." + minor; }
    }

    public static void main(String[] args) {
        TreeMap<Version, String> names = new TreeMap<>();
        PriorityQueue<Version> queue = new PriorityQueue<>(Comparator.reverseOrder());
        Deque<Version> deque = new ArrayDeque<>();
        for (int i = 0; i < 5; i++) {
            Version v = Version.of(i * 3 % 4, i);
            names.put(v, "r" + i);
            queue.add(v);
            deque.push(v);
        }
        System.out.println(names + " " + names.floorKey(Version.of(2, 9)) + " " + (names.higherKey(Version.of(9, 0)) == null));
        System.out.println(queue.poll() + " " + queue.peek() + " " + (deque.peekLast() == names.firstKey()) + " " + deque.remove(Version.of(2, 2)));
        Version[] sorted = deque.toArray(new Version[0]);
        Arrays.sort(sorted);
        System.out.println(Arrays.toString(sorted) + " " + Arrays.binarySearch(sorted, Version.of(1, 3)) + " " + Collections.max(deque));
    }
}
//> {0.0=r0, 0.4=r4, 1.3=r3, 2.2=r2, 3.1=r1} 2.2 true
//> 3.1 2.2 true true
//> [0.0, 0.4, 1.3, 3.1] 2 3.1
