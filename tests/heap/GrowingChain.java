/** Only the last link is reachable. Whatever kept an early one would keep all that follow, which is 80 MB. */
public class GrowingChain {
    static final class Link {
        Link next;
        long number, unused, alsoUnused;
    }

    public static void main(String[] args) {
        Link last = new Link();
        for (int i = 1; i <= 2_000_000; i++) {
            last = last.next = new Link();
            last.number = i;
        }
        System.out.println(last.number);
    }
}
//> 2000000
