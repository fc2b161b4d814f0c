// A value class codes like a class and works like an int.
public class Money {
    /** `_ByValue` is all it takes: an Amount has no identity, no header and no pointer to it. */
    _ByValue record Amount(long cents, char currency) {
        Amount plus(Amount other) {
            if (currency != other.currency) {
                throw new IllegalArgumentException("cannot add " + other + " to " + this);
            }
            return __MakeValue(cents + other.cents, currency);
        }

        @Override
        public String toString() {
            return String.format("%c%d.%02d", currency, cents / 100, cents % 100);
        }
    }

    public static void main(String[] args) {
        Amount lunch = new Amount(12_50, '$');
        Amount dinner = __MakeValue(12_50, '$');
        System.out.println(lunch + " == " + dinner + ": " + (lunch == dinner));

        // Boxes are ordinary objects, each with an identity of its own.
        Object first = lunch;
        Object second = dinner;
        System.out.println("boxes, ==: " + (first == second) + ", equals: " + first.equals(second));

        // One block of memory holds the fields of all million amounts, and neither loop allocates.
        Amount[] ledger = new Amount[1_000_000];
        for (int i = 0; i < ledger.length; i++) {
            ledger[i] = __MakeValue(i % 100, '$');
        }
        Amount total = __MakeValue(0, '$');
        for (Amount entry : ledger) {
            total = total.plus(entry);
        }
        System.out.println("total: " + total);
    }
}
//> $12.50 == $12.50: true
//> boxes, ==: false, equals: true
//> total: $495000.00
