// rules: B4 D5 B1
import java.util.function.Supplier;

class Main {
    interface Mirror {
        default Object self() { return this; }
        default Pane wider(Pane other, long by) { return new Pane(other.n() + (int) by); }
    }
    interface Echo { default Object echo() { return this; } }
    _ByValue record Pane(int n) implements Mirror, Echo {
        public Object self() { return Mirror.super.self(); }
        public Pane wider(Pane other, long by) { return Mirror.super.wider(this, by + other.n); }
        boolean twoBoxes() { return echo() != echo(); }
        Supplier<Object> later() { return Mirror.super::self; }
        class Frame { Object ask() { return echo(); } }
    }
    static _ByValue class Plain {
        boolean identical(Object other) { return super.equals(other); }
    }

    public static void main(String[] args) {
        Pane pane = new Pane(1);
        Mirror box = pane;
        System.out.println((box.self() == box) + " " + (box.self() == box.self()) + " " + pane.twoBoxes());
        Supplier<Object> later = pane.later();
        Pane.Frame frame = pane.new Frame();
        System.out.println((later.get() == later.get()) + " " + (frame.ask() == frame.ask()) + " " + frame.ask());
        System.out.println(pane.wider(new Pane(10), 100));
        Object plain = new Plain();
        System.out.println(((@byval.Boxed Plain) plain).identical(plain));
    }
}
//> false false true
//> false false Pane[n=1]
//> Pane[n=111]
//> false
