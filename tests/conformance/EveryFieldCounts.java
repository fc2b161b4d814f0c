// rules: E1 D6 S2
class Main {
    _ByValue record Bits(boolean z, byte b, char c, short s, int i, long l, float f, double d) {}

    static Bits with(int k) {
        return new Bits(k == 1, (byte) (k == 2 ? -128 : 0), (char) (k == 3 ? 0x8000 : 0), (short) (k == 4 ? -32768 : 0),
                k == 5 ? Integer.MIN_VALUE : 0, k == 6 ? 1L << 32 : k == 7 ? Long.MIN_VALUE : 0, k == 8 ? -0f : 0f, k == 9 ? -0.0 : 0.0);
    }

    public static void main(String[] args) {
        int wrong = 0;
        for (int round = 0; round < 300; round++) {
            for (int a = 0; a < 10; a++) {
                for (int b = 0; b < 10; b++) {
                    Object box = with(b);
                    if (with(a) == with(b) != (a == b) || box != with(a) == (a == b) || with(a).equals(box) != (a == b)) wrong++;
                }
            }
        }
        System.out.println("wrong: " + wrong);
    }
}
//> wrong: 0
