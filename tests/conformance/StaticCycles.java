// rules: D7 M3 D2
class Main {
    _ByValue record Ping(int n) {
        static Ping before = Ping.after;
        static final Pong PARTNER = new Pong(Pong.PARTNER.n() + 1);
        static Ping after = new Ping(9);
    }
    _ByValue record Pong(int n) {
        static final Ping PARTNER = new Ping(Ping.PARTNER.n() + 10);
    }
    interface Constants { Ping ORIGIN = new Ping(-1); }
    static _ByValue class Table { Table[] children = new Table[1]; }

    public static void main(String[] args) {
        System.out.println(Ping.before + " " + Ping.after + " " + Ping.PARTNER + " " + Pong.PARTNER + " " + Constants.ORIGIN);
        System.out.println(new Table().children[0]);
    }
}
//> Ping[n=0] Ping[n=9] Pong[n=11] Ping[n=10] Ping[n=-1]
//> Table[children=null]
