// rules: E6 M3 D7 N2
import byval.Boxed;
import java.io.*;

class Main {
    _ByValue record Id(int n) implements Serializable { Id { if (n < 0) throw new IllegalArgumentException(); } }
    static _ByValue class Link implements Serializable {
        Id id; @Boxed Link next; transient int cached;
        Link(Id id, @Boxed Link next) { this.id = id; this.next = next; cached = 7; }
    }
    _ByValue record Secret(int pin) {}
    record Pair(Id a, Id[][] grid) implements Serializable {}
    static class Account implements Serializable { Id unset; transient Secret secret = new Secret(1); Link link; }
    static class Leak implements Serializable { Secret secret = new Secret(2); }

    @SuppressWarnings("unchecked")
    static <T> T roundTrip(T o) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(o); }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(roundTrip(new Link(new Id(1), new Link(new Id(2), null))));
        Account account = roundTrip(new Account());
        System.out.println(account.unset + " " + account.secret + " " + account.link);
        Pair pair = roundTrip(new Pair(new Id(3), new Id[2][1]));
        System.out.println(pair.a() + " " + pair.grid()[1][0] + " " + (roundTrip(pair.a()) == pair.a()));
        try { roundTrip(new Leak()); } catch (NotSerializableException e) { System.out.println("refused: " + e.getMessage()); }
    }
}
//> Link[id=Id[n=1], next=Link[id=Id[n=2], next=null, cached=0], cached=0]
//> Id[n=0] Secret[pin=0] Link[id=Id[n=0], next=null, cached=0]
//> Id[n=3] Id[n=0] true
//> refused: Main$Secret
