// What a processor adds to a value class counts as declared, and the implicit members fill in the rest.
class Main {
    @Boilerplate.Describe
    static _ByValue class Login {
        String user = "ann";
        @Boilerplate.Secret String password = "hunter2";
    }

    @Boilerplate.Describe
    @byval.ByValue
    record Token(int id, @Boilerplate.Secret String key) {}

    @Boilerplate.Members("""
            int version = 7;
            public boolean equals(Counter other) { return count % 10 == other.count % 10; }
            public int hashCode() { return count % 10; }
            static Counter zero() { return __MakeValue(0); }
            @byval.ByValue record Step(int by) {}""")
    static _ByValue class Counter {
        int count;

        Counter(int count) { this.count = count; }
    }

    public static void main(String[] args) {
        System.out.println(new Login() + " " + new Token(1, "key") + " " + new Login().equals(new Login().clone()));
//> Login(ann) Token(1) true
        Object box = new Counter(13);
        System.out.println(box.equals(new Counter(3)) + " " + box.hashCode() + " " + Counter.zero());
//> true 3 Counter[count=0, version=7]
        System.out.println((new Counter[1])[0].version + " " + (new Counter.Step(1) == new Counter.Step(1)));
//> 0 true
    }
}
