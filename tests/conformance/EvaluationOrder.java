// rules: M4 E1 A1 B3
class Main {
    _ByValue record Id(int n, int[] counts) { static int made() { return 7; } }
    static final StringBuilder log = new StringBuilder();
    static Id shared;
    Id own;

    static <T> T note(String text, T result) { log.append(text); return result; }
    static Id id(int n) { log.append(n); return new Id(n, null); }

    public static void main(String[] args) {
        boolean same = (Object) note("a", id(1)) == id(2) | id(3) != (Object) note("b", "text");
        System.out.println(log + " " + same);
        log.setLength(0);
        Main main = new Main();
        Id[] ids = new Id[2];
        Id local;
        Object box = shared = local = note("m", main).own = note("s", ids)[note("i", 1)] = id(4);
        System.out.println(log + " " + (box == shared) + " " + (local == main.own) + " " + ids[1].n() + " " + id(5).made());
        (shared) = new Id(6, new int[1]);
        shared.counts()[0] += 2;
        shared.counts[0]++;
        String text = "is ";
        text += ids[0];
        System.out.println(shared.counts[0] + " " + text + " " + (shared == (shared = ids[0])));
    }
}
//> 1a23b true
//> msi4 true true 4 7
//> 3 is Id[n=0, counts=null] false
