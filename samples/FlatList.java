// Generics are erased, so an ArrayList<Reading> holds a box for each element. A list over a Reading[] stays flat.
import java.util.Arrays;
import java.util.Objects;

public class FlatList {
    _ByValue record Reading(int second, float celsius) {}

    /** Consumer<Reading> would box its argument. An interface that names the value class does not. */
    interface ReadingConsumer {
        void accept(Reading reading);
    }

    static final class Readings {
        private Reading[] elements = new Reading[8];
        private int size;

        void add(Reading reading) {
            if (size == elements.length) elements = Arrays.copyOf(elements, 2 * size);
            elements[size++] = reading;
        }

        Reading get(int index) {
            return elements[Objects.checkIndex(index, size)];
        }

        void forEach(ReadingConsumer consumer) {
            for (int i = 0; i < size; i++) consumer.accept(elements[i]);
        }

        int size() {
            return size;
        }
    }

    public static void main(String[] args) {
        Readings all = new Readings();
        for (int second = 0; second < 1_000_000; second++) all.add(new Reading(second, second % 160 / 4f - 5));

        Readings frosty = new Readings();
        all.forEach(reading -> {
            if (reading.celsius() < 0) frosty.add(reading);
        });
        System.out.println(frosty.size() + " of " + all.size() + " readings are below zero");
        System.out.println("the last: " + frosty.get(frosty.size() - 1));
    }
}
//> 125000 of 1000000 readings are below zero
//> the last: Reading[second=999859, celsius=-0.25]
