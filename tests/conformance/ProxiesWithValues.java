// rules: S3 N3 B4 C1
import java.lang.reflect.*;
import java.util.*;

class Main {
    public _ByValue record Money(long cents, String currency) implements Comparable<Money> {
        public int compareTo(Money other) { return Long.compare(cents, other.cents); }
    }
    public interface Account {
        Money deposit(Money amount, double fee, Money limit);
        @byval.Boxed Money find(Money[] among);
        default Money twice(Money amount) { return deposit(deposit(amount, 0, amount), 0, amount); }
    }

    public static void main(String[] args) {
        InvocationHandler handler = (proxy, method, arguments) -> switch (method.getName()) {
            case "deposit" -> new Money(((Money) arguments[0]).cents() + ((Money) arguments[2]).cents(), "EUR");
            case "find" -> Arrays.stream((Money[]) arguments[0]).max(Comparator.naturalOrder()).orElse(null);
            default -> InvocationHandler.invokeDefault(proxy, method, arguments);
        };
        Account account = (Account) Proxy.newProxyInstance(Main.class.getClassLoader(), new Class<?>[] {Account.class}, handler);
        Money total = new Money(0, "EUR");
        for (int i = 0; i < 20_000; i++) total = account.deposit(total, 0.5, new Money(i, "EUR"));
        System.out.println(total + " " + account.twice(new Money(5, "EUR")));
        System.out.println(account.find(new Money[] {new Money(1, "a"), total}) + " " + account.find(new Money[0]));
    }
}
//> Money[cents=199990000, currency=EUR] Money[cents=15, currency=EUR]
//> Money[cents=199990000, currency=EUR] null
