// rules: E6 C1
import java.io.*;

class Main {
    static _ByValue class Ratio implements Serializable {
        int top, bottom;
        Ratio(int top, int bottom) { this.top = top; this.bottom = bottom; }
        double quotient() { return (double) top / bottom; }
        static Ratio larger(Ratio a, Ratio b) { return a.quotient() > b.quotient() ? a : b; }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.registerValidation(() -> System.out.println("validated " + this), 0);
            System.out.println("before " + top + "/" + bottom);
            restore(in);
            if (bottom == 0) throw new InvalidObjectException("zero denominator");
            Ratio least = top > 0 ? this : new Ratio(1, 1);
            System.out.println(quotient() + " " + larger(least, new Ratio(1, 2)) + " " + (this == new Ratio(3, 4)));
        }

        private void restore(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            System.out.println("after " + top + "/" + bottom);
        }
    }

    static Object roundTrip(Object o) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(o); }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(roundTrip(new Ratio(3, 4)));
        try {
            roundTrip(new Ratio(1, 0));
        } catch (InvalidObjectException e) {
            System.out.println(e.getMessage());
        }
    }
}
//> before 0/0
//> after 3/4
//> 0.75 Ratio[top=3, bottom=4] true
//> validated Ratio[top=3, bottom=4]
//> Ratio[top=3, bottom=4]
//> before 0/0
//> after 1/0
//> zero denominator
