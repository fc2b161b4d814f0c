// rules: E3 E4 E1 D6
import byval.Boxed;
import java.util.*;

class Main {
    _ByValue record Word(String text) {
        boolean equals(Word other) { return text.equalsIgnoreCase(other.text); }
        @Override public int hashCode() { return text.length(); }
        @Override public String toString() { return text.isEmpty() ? null : text; }
    }
    _ByValue record Never() {
        @Override public boolean equals(Object other) { return false; }
        @Override public int hashCode() { return 1; }
    }
    static _ByValue class All<T> {
        boolean z = true; byte b = -1; char c = 'c'; short s = -2; int i = 3; long l = 1L << 40; float f = Float.NaN; double d = -0.0;
        Word word; @Boxed Word box; T any;
        All(Word word, @Boxed Word box, T any) { this.word = word; this.box = box; this.any = any; }
    }
    record Model(boolean z, byte b, char c, short s, int i, long l, float f, double d, Word word, @Boxed Word box, Object any) {}
    _ByValue record Wrap(Never never) {}

    public static void main(String[] args) {
        All<List<Integer>> all = new All<>(new Word("Oak"), null, List.of(1)), other = new All<>(new Word("OAK"), null, List.of(1));
        System.out.println(all);
        System.out.println(all.equals(other) + " " + (all == other) + " " + all.equals(new All<>(new Word("oak"), new Word("x"), List.of(1))));
        Model model = new Model(true, (byte) -1, 'c', (short) -2, 3, 1L << 40, Float.NaN, -0.0, new Word("Oak"), null, List.of(1));
        System.out.println((all.hashCode() == model.hashCode()) + " " + (all.clone() == all) + " " + all.clone().any.get(0));
        Wrap wrap = new Wrap(new Never());
        System.out.println(wrap.equals(wrap) + " " + (wrap == wrap) + " " + new All<>(new Word(""), new Word(""), 0).toString().endsWith("word=null, box=null, any=0]"));
    }
}
//> All[z=true, b=-1, c=c, s=-2, i=3, l=1099511627776, f=NaN, d=-0.0, word=Oak, box=null, any=[1]]
//> true false false
//> true true 1
//> false true true
