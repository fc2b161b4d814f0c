// Later users of a class whose initializer failed are told why it did.
class Main {
    static class Config { static int port = Integer.parseInt("none"); }
    static class Heir extends Config { static int other = 1; }
    static class Bare { static int x; static { if (x == 0) throw new AssertionError(); } }

    static void twice(Runnable use) {
        try {
            use.run();
        } catch (Error first) {
            System.out.println(first.getClass().getSimpleName());
        }
        try {
            use.run();
        } catch (NoClassDefFoundError second) {
            System.out.println(second.getCause().getMessage() + " at " + second.getCause().getStackTrace()[0].getMethodName());
        }
    }

    public static void main(String[] args) {
        twice(() -> Heir.other++);
        twice(() -> Config.port++);
        twice(() -> Bare.x++);
    }
}
//> ExceptionInInitializerError
//> Exception java.lang.ExceptionInInitializerError [in thread "main"] at lambda$main$0
//> NoClassDefFoundError
//> Exception java.lang.NumberFormatException: For input string: "none" [in thread "main"] at forInputString
//> AssertionError
//> Exception java.lang.AssertionError [in thread "main"] at <clinit>
