import static generated.Support.*;

/** A cast that has seen null is tested on one side of a branch only. The loads that follow must still wait for it. */
public class HoistedPastCast implements Runnable {
    static class Link {
        Link next;
        int count = 3;
    }

    static class Other {
        int notAReference = 0xfffffff0;
    }

    static int sum(Object object, int trips) {
        int sum = 0;
        for (int i = 0; i < trips; i++) {
            sum += count(cast(object));
        }
        return sum;
    }

    static Link cast(Object object) { return (Link) object; }

    static int count(Link link) { return link.next.count; }

    public void run() {
        Link link = new Link();
        link.next = link;
        mix(bits(cast(null) == null));
        mix(round < 110 ? sum(link, 9) : sum(new Other(), 0));
    }
}
