// rules: A3 A2
// flat-only
import java.util.*;

class Main {
    _ByValue record Id(int n) {}

    public static void main(String[] args) {
        List<Id> list = new ArrayList<>(List.of(new Id(1)));
        Id[] longer = new Id[2];
        try { list.toArray(longer); } catch (NullPointerException e) { System.out.println("no null to end it: " + Arrays.toString(longer)); }
        try { Arrays.fill(longer, null); } catch (NullPointerException e) { System.out.println("no null to fill it"); }
        list.add(null);
        try { list.toArray(Id[]::new); } catch (NullPointerException e) { System.out.println("no null from the list"); }
    }
}
//> no null to end it: [Id[n=1], Id[n=0]]
//> no null to fill it
//> no null from the list
