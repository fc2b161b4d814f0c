// Every way of offering null to a plain value, and what the exception says.
import java.lang.invoke.*;
import java.util.*;
import java.util.function.*;

class Nulls {
    _ByValue record Price(long units) {}
    record Order(String symbol, Price limit) {}
    interface Quote { Price latest(); }
    static class Account { Price balance; static volatile Price fee; }
    interface Attempt { void run() throws Throwable; }

    static long units(int times, Price price) { return times * price.units(); }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        Map<String, Price> prices = new HashMap<>();
        Function<Price, Long> unitsOf = Price::units;
        Quote quote = (Quote) java.lang.reflect.Proxy.newProxyInstance(
            Nulls.class.getClassLoader(), new Class<?>[] {Quote.class}, (proxy, method, arguments) -> null);
        var units = lookup.findStatic(Nulls.class, "units", MethodType.methodType(long.class, int.class, Price.class));
        var balance = lookup.findVarHandle(Account.class, "balance", Price.class);
        List<Attempt> attempts = List.of(
            () -> { Price missing = prices.get("a"); },
            () -> prices.compute("a", (String key, Price old) -> old),
            () -> unitsOf.apply(null),
            () -> Order.class.getDeclaredConstructors()[0].newInstance("X", null),
            () -> units.invoke(2, null),
            () -> quote.latest(),
            () -> Account.class.getDeclaredField("balance").set(new Account(), null),
            () -> Account.class.getDeclaredField("fee").set(null, null),
            () -> balance.compareAndSet(new Account(), new Price(0), null),
            () -> Arrays.fill(new Price[1], (Object) null));
        for (Attempt attempt : attempts) {
            Set<String> messages = new HashSet<>();
            for (int i = 0; i < 400; i++) {
                try {
                    attempt.run();
                } catch (java.lang.reflect.InvocationTargetException e) {
                    messages.add(e.getCause().getMessage());
                } catch (NullPointerException e) {
                    messages.add(e.getMessage());
                }
            }
            messages.forEach(System.out::println);
        }
    }
}
//> Cannot unbox to "Nulls$Price" because the return value of "java.util.Map.get(Object)" is null
//> Cannot pass null as parameter 2 of "Nulls.lambda$main$4": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot invoke "Nulls$Price.units()" because "<parameter1>" is null
//> Cannot pass null as parameter "limit" of "new Nulls$Order": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot pass null as parameter 2 of "Nulls.units": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot take null as the result of "$Proxy0.latest": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot assign null to field "Nulls$Account.balance": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot assign null to field "Nulls$Account.fee": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot assign null to field "Nulls$Account.balance": a Nulls$Price cannot be null unless it is @Boxed
//> Cannot store null in a Nulls$Price[]: a Nulls$Price cannot be null unless it is @Boxed
