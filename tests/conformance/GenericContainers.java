// rules: D6 N2 A2 M3 E1
import java.util.*;
import java.util.function.*;

class Main {
    _ByValue record Id(int n) {}
    _ByValue record Maybe<T>(boolean present, T content) {
        static <T> Maybe<T> of(T content) { return __MakeValue(true, content); }
        <R> Maybe<R> map(Function<? super T, ? extends R> f) { return present ? of(f.apply(content)) : __MakeValue(false, null); }
    }
    static class Stack<T> {
        T[] items;
        int size;
        T top;
        Stack(IntFunction<T[]> maker) { items = maker.apply(1); }
        void push(T item) { if (size == items.length) items = Arrays.copyOf(items, 2 * size); top = items[size++] = item; }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) {
        Stack<Id> stack = new Stack<>(Id[]::new);
        System.out.println(stack.top == null);
        for (int i = 1; i <= 3; i++) stack.push(new Id(i));
        stack.items[0] = stack.top;
        stack.top = stack.items[1];
        System.out.println(stack.items[0] + " " + stack.top + " " + stack.items[3] + " " + stack.items.getClass().getSimpleName());
        Maybe<Id>[] slots = new Maybe[2];
        slots[1] = Maybe.of(new Id(4));
        System.out.println(slots[0].map(Id::n) + " " + slots[1].map(Id::n) + " " + slots[1].map(Maybe::of).content().content());
    }
}
//> true
//> Id[n=3] Id[n=2] Id[n=0] Id[]
//> Maybe[present=false, content=null] Maybe[present=true, content=4] Id[n=4]
