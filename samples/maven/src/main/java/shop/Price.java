package shop;

import byval.ByValue;

/** A value class in the spelling that IDEs accept. */
@ByValue
public record Price(long cents) {
    public Price plus(Price other) {
        return new Price(Math.addExact(cents, other.cents));
    }

    public Price times(int count) {
        return new Price(Math.multiplyExact(cents, count));
    }
}
