// Values behind interfaces and in collections. There they are boxed, as an int becomes an Integer.
import byval.Boxed;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public class Boxes {
    _ByValue record Version(int major, int minor) implements Comparable<Version> {
        @Override
        public int compareTo(Version other) {
            return major != other.major ? Integer.compare(major, other.major) : Integer.compare(minor, other.minor);
        }

        @Override
        public String toString() {
            return major + "." + minor;
        }
    }

    public static void main(String[] args) {
        // A call on a value boxes nothing, even if an interface declares the method. Converting to the interface does.
        Version current = new Version(2, 1);
        Comparable<Version> box = current;
        System.out.println(current.compareTo(new Version(1, 9)) + " " + box.compareTo(new Version(2, 1)));

        // Generics are erased, so a List<Version> holds boxes. FlatList.java shows what to write when that matters.
        List<Version> released = new ArrayList<>(List.of(current, new Version(1, 10), new Version(1, 9)));
        released.sort(null);
        System.out.println(released + ", the last is current: " + (released.getLast() == current));

        // equals and hashCode come from the fields, so a value is a ready-made key.
        Map<Version, Version> upgrades = new HashMap<>();
        upgrades.put(new Version(1, 9), new Version(1, 10));
        System.out.println("after 1.9: " + upgrades.get(new Version(1, 9)));

        // A Version is never null. A @Boxed Version may be.
        @Boxed Version next = upgrades.get(current);
        System.out.println("after 2.1: " + (next == null ? "nothing" : next.toString()));

        // A Version[] is flat, and still an Object[] to the library.
        Version[] versions = released.toArray(new Version[0]);
        System.out.println("1.10 is at " + Arrays.binarySearch(versions, new Version(1, 10)));
    }
}
//> 1 0
//> [1.9, 1.10, 2.1], the last is current: true
//> after 1.9: 1.10
//> after 2.1: nothing
//> 1.10 is at 1
