// A value's fields live in registers: in loops, across branches and through calls.
class Main {
    _ByValue record Complex(double re, double im) {
        Complex plus(Complex o) { return new Complex(re + o.re, im + o.im); }
        Complex times(Complex o) { return new Complex(re * o.re - im * o.im, re * o.im + im * o.re); }
        double norm() { return re * re + im * im; }
    }
    _ByValue record Key(int a, double b, short c) {}
    _ByValue record Wide(long a, long b, long c, long d, Complex z) {}

    //? graph 0 New
    //? graph 0 Call
    //? graph 0 Load
    //? graph 0 Store
    //? loop 4 mulsd
    //? loop 0 rsp
    //? loop 0 call
    static int escape(Complex c, int limit) {
        Complex z = c;
        int steps = 0;
        for (; steps < limit && z.norm() <= 4; steps++) z = z.times(z).plus(c);
        return steps;
    }

    //? graph 1 Load element
    static long third(Wide[] all, int i) { return all[i].c(); }

    //? graph 0 Call
    //? graph 0 Guard
    //? graph 0 then
    static boolean same(Key x, Key y) { return x == y; }

    //? graph 0 Call
    //? graph 0 New
    //? graph 0 then
    static int hash(Key key) { return key.hashCode(); }

    //? graph 0 Call
    //? graph 0 New
    //? graph 0 Guard
    //? graph 0 then
    static boolean equal(Key x, Key y) { return x.equals(y); }

    //? graph 1 Store
    static void bump(Wide[] all, int i) {
        Wide old = all[i];
        all[i] = new Wide(old.a(), old.b() + 1, old.c(), old.d(), old.z());
    }

    //? graph some Call
    //? graph 0 New
    //? graph 0 Load
    //? graph 0 Store
    static Complex power(Complex z, int n) { return n == 1 ? z : power(z, n - 1).times(z); }

    //? loop some mulpd
    //? loop some pshufd
    static double dot(Complex[] a, Complex[] b) {
        Complex sum = new Complex(0, 0);
        for (int i = 0; i < a.length; i++) sum = sum.plus(a[i].times(b[i]));
        return sum.re() * 100 + sum.im();
    }

    _ByValue record Four(int a, int b, int c, int d) {}
    _ByValue record Twelve(Four a, Four b, Four c) {}

    //? loop 0 rsp
    static int equalPairs(Twelve[] left, Twelve[] right) {
        int pairs = 0;
        for (int i = 0; i < left.length; i++) if (left[i] == right[i]) pairs++;
        return pairs;
    }

    public static void main(String[] args) {
        Wide[] all = new Wide[4];
        Complex[] left = {new Complex(1, 2), new Complex(3, -1)}, right = {new Complex(5, 7), new Complex(2, 4)};
        long total = 0;
        for (int i = 0; i < 3000; i++) {
            Key key = new Key(i & 1, 2, (short) 3), odd = new Key(1, 2, (short) 3);
            bump(all, i & 3);
            total += equalPairs(new Twelve[20], new Twelve[20]);
            total += (long) dot(left, right);
            total += escape(new Complex(i % 3 - 1, 0), 20) + third(all, i & 3) + (hash(key) == hash(odd) ? 1 : 0);
            total += (same(key, odd) ? 1 : 0) + (equal(key, odd) ? 1 : 0) + (long) power(new Complex(0, 1), 8).re();
        }
        System.out.println(total + " " + all[0].b());
    }
}
//> 490500 750
