package byval.javac;

import java.util.BitSet;

/** The plain positions of a method. Parameters count as in its descriptor, hidden ones included. */
record Signature(boolean plainResult, BitSet plainParameters) {
    static final Signature REFERENCES = of(false);

    static Signature of(boolean plainResult, int... plainParameters) {
        BitSet parameters = new BitSet();
        for (int index : plainParameters) {
            parameters.set(index);
        }
        return new Signature(plainResult, parameters);
    }

    boolean isPlain(int parameter) {
        return plainParameters.get(parameter);
    }

    boolean hasPlainPosition() {
        return plainResult || !plainParameters.isEmpty();
    }

    /** {@return the signature of a method that takes {@code count} references before these parameters} */
    Signature after(int count) {
        return of(plainResult, plainParameters.stream().map(index -> index + count).toArray());
    }

    /** {@return the signature without its first {@code count} parameters} */
    Signature without(int count) {
        return new Signature(plainResult, plainParameters.get(count, Math.max(count, plainParameters.length())));
    }
}
