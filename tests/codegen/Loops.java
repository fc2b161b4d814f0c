// Checks leave counted loops, and what is left is unrolled and vectorized.
class Main {
    _ByValue record Vec2(double x, double y) {
        Vec2 plus(Vec2 o) { return new Vec2(x + o.x, y + o.y); }
        Vec2 times(double k) { return new Vec2(x * k, y * k); }
    }
    _ByValue record Rgba(byte r, byte g, byte b, byte a) {
        Rgba dimmed(int by) { return new Rgba(dim(r, by), dim(g, by), dim(b, by), dim(a, by)); }
        static byte dim(byte channel, int by) { return (byte) ((channel & 255) * by >> 8); }
    }

    static final int DIVISOR = Integer.parseInt("7");
    int[] table = new int[256];

    //? graph 0 Poll
    //? loop some mulpd
    //? loop some addpd
    //? loop 0 mulsd
    static void move(Vec2[] places, Vec2[] speeds, double dt) {
        for (int i = 0; i < places.length; i++) places[i] = places[i].plus(speeds[i].times(dt));
    }

    //? loop some pmullw
    static void dim(Rgba[] pixels, int by) {
        for (int i = 0; i < pixels.length; i++) pixels[i] = pixels[i].dimmed(by);
    }

    //? loop some mulps
    //? loop some addps
    static void scale(float[] to, float[] from, float k) {
        for (int i = 0; i < to.length; i++) to[i] += from[i] * k;
    }

    //? graph 1 Load field
    //? graph 0 Poll
    //? loop some paddd
    static int sum(Main main, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += main.table[i];
        return sum;
    }

    //? graph 0 Below
    //? loop 0 addpd
    static double inOrder(double[] terms) {
        double sum = 0;
        for (double term : terms) sum += term;
        return sum;
    }

    //? graph 0 Div
    //? graph 0 Load
    static int divide(int n) { return n / DIVISOR; }

    //? graph 0 Poll
    //? loop 0 movsx
    static int find(byte[] text, int at) {
        while ((text[at] & 0xff) != 200) at++;
        return at;
    }

    // The stores into each new object leave the loads of the old one outside the loop.
    //? graph 1 Load field
    //? graph 0 clone
    static void copy(Main original, Main[] copies) {
        for (int i = 0; i < copies.length; i++) {
            int[] table = original.table.clone();
            copies[i] = new Main();
            copies[i].table = table;
        }
    }

    public static void main(String[] args) {
        Vec2[] places = new Vec2[256], speeds = new Vec2[256];
        Rgba[] pixels = new Rgba[256];
        float[] to = new float[256], from = new float[256];
        double[] terms = new double[256];
        Main main = new Main();
        java.util.Arrays.fill(speeds, new Vec2(1, 2));
        java.util.Arrays.fill(pixels, new Rgba((byte) 1, (byte) 2, (byte) -3, (byte) 4));
        java.util.Arrays.fill(from, 1);
        java.util.Arrays.fill(terms, 0.5);
        java.util.Arrays.fill(main.table, 2);
        byte[] text = {1, -1, 2, 3, 4, 5, 6, (byte) 200};
        Main[] copies = new Main[8];
        long total = 0;
        for (int i = 0; i < 1000; i++) {
            move(places, speeds, 0.5);
            dim(pixels, 256);
            scale(to, from, 2);
            total += sum(main, 255) + (long) inOrder(terms) + divide(-15);
            copy(main, copies);
            total += find(text, 1) + copies[7].table[255]++;
        }
        System.out.println(places[255] + " " + pixels[255] + " " + to[255] + " " + total);
    }
}
//> Vec2[x=500.0, y=1000.0] Rgba[r=1, g=2, b=-3, a=4] 2000.0 645000
