// An element that holds an atomic value is compiled as such a field is, and never shares its box.
import byval.ByValue;

class Main {
    @ByValue(atomic = true) record Whole(long a, String tag) {}

    //? graph 0 Step
    //? graph 0 New
    static long read(Whole[] all, int at) { return all[at].a(); }

    //? graph 0 Step
    static void write(Whole[] all, int at, long a) { all[at] = new Whole(a, "w"); }

    static Object view(Object[] all, int at) { return all[at]; }

    static String offer(Object[] all, Object offered) {
        try {
            all[0] = offered;
            return "stored";
        } catch (RuntimeException refusal) {
            return refusal.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) {
        Whole[] all = new Whole[4];
        Object box = new Whole(5, "box");
        long total = 0;
        int shared = 0;
        for (int i = 0; i < 3000; i++) {
            offer(all, box);
            write(all, 1, i);
            total += read(all, 0) + read(all, 1) + read(all, 2);
            if (view(all, 0) == box || view(all, 0) == view(all, 0) || view(all, 3) == null) shared++;
        }
        System.out.println(total + " " + shared);
        System.out.println(offer(all, null) + " " + offer(all, "text") + " " + read(all, 0));
    }
}
//> 4513500 0
//> NullPointerException ArrayStoreException 5
