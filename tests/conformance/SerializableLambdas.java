// rules: E6 S1 C1
import java.io.*;

class Main {
    _ByValue record Rate(long units, short scale) implements Serializable {}
    static _ByValue class Offset implements Serializable {
        int by;
        Offset(int by) { this.by = by; }
        Rate shift(Rate rate) { return new Rate(rate.units() + by, rate.scale()); }
        Change twice() { return rate -> shift(shift(rate)); }
    }
    interface Change extends Serializable { Rate apply(Rate rate); }
    interface Maker extends Serializable { Rate make(long units, short scale); }

    @SuppressWarnings("unchecked")
    static <T> T roundTrip(T object) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(object); }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        Rate base = new Rate(100, (short) 2);
        long extra = 5;
        Change add = rate -> new Rate(rate.units() + base.units() + extra, base.scale());
        Change bound = new Offset(3)::shift;
        System.out.println(roundTrip(add).apply(base) + " " + roundTrip(bound).apply(base) + " " + roundTrip(new Offset(4).twice()).apply(base));
        System.out.println(roundTrip((Maker) Rate::new).make(7, (short) 1));
    }
}
//> Rate[units=205, scale=2] Rate[units=103, scale=2] Rate[units=108, scale=2]
//> Rate[units=7, scale=1]
