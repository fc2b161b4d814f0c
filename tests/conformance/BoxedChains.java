// rules: E1 D7 N2 E3
import byval.Boxed;

class Main {
    _ByValue record Node(float weight, @Boxed Node next) {}

    static @Boxed Node chain(int length, float last) {
        @Boxed Node head = null;
        for (int i = 0; i < length; i++) head = new Node(i == 0 ? last : i, head);
        return head;
    }

    public static void main(String[] args) {
        System.out.println((chain(200, 0f) == chain(200, 0f)) + " " + (chain(200, 0f) == chain(200, -0f)) + " " + (chain(2, 0) == chain(1, 1)));
        System.out.println((chain(0, 0) == chain(0, 0)) + " " + (chain(0, 0) != chain(1, 0)) + " " + chain(2, Float.NaN));
        Object box = chain(3, 1), other = chain(3, 1), nothing = null;
        System.out.println((box == other) + " " + (box == chain(3, 1)) + " " + (nothing == chain(0, 0)) + " " + ((Object) "text" == chain(1, 1)));
    }
}
//> true false false
//> true true Node[weight=1.0, next=Node[weight=NaN, next=null]]
//> false true true false
