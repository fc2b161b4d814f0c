import java.util.concurrent.atomic.AtomicInteger;

// Monitors exclude: while they inflate, when an exception leaves them, and when a lock that was optimized away is needed after all.
public class Locks {
    _ByValue record Balance(long credit, long debit) {}

    static final class Account {
        Balance balance;

        synchronized void book(int amount) {
            balance = new Balance(balance.credit() + amount, balance.debit() - amount);
            if (amount % 64 == 0) {
                throw BOOKED;
            }
        }

        synchronized boolean isBalanced() { return balance.credit() + balance.debit() == 0; }
    }

    static final RuntimeException BOOKED = new RuntimeException();
    static volatile Account current = new Account();
    static int turn;

    static void book(Account account, int amount) {
        try {
            account.book(amount);
        } catch (RuntimeException expected) {
            // The amount is booked, and the lock is free again.
        }
    }

    public static void main(String[] args) throws Exception {
        Account[] accounts = new Account[Race.STEPS / 50];
        java.util.Arrays.setAll(accounts, i -> new Account());
        int[][] hashes = new int[4][accounts.length];
        Race.together(4, number -> {
            for (int step = 0; step < 50 * accounts.length; step++) {
                book(accounts[step / 50], step % 50 + 20);
                if (step % 50 == 10 * number) {
                    hashes[number][step / 50] = accounts[step / 50].hashCode();
                }
            }
        });
        System.out.println("sums: " + java.util.Arrays.stream(accounts).allMatch(each -> each.balance == new Balance(8900, -8900)));
        System.out.println("hashes: " + java.util.Arrays.stream(hashes).allMatch(row -> java.util.Arrays.equals(row, hashes[0])));

        Race.watch("flat field under a lock", n -> book(current, n), () -> current.isBalanced());
        Race.watch("escape under a lock", n -> {
            Account account = new Account();
            synchronized (account) {
                account.balance = new Balance(n, 0);
                if (n > Race.STEPS && n % 5 == 0) {
                    current = account;
                }
                account.balance = new Balance(n, -n);
            }
        }, () -> current.isBalanced());

        Object box = new Balance(0, 0);
        AtomicInteger outOfTurn = new AtomicInteger();
        Race.together(3, number -> {
            for (int step = 0; step < Race.STEPS / 500; step++) {
                synchronized (box) {
                    while (turn % 3 != number) {
                        box.wait();
                    }
                    outOfTurn.addAndGet(turn++ == 3 * step + number ? 0 : 1);
                    box.notifyAll();
                }
            }
        });
        System.out.println("turns on a box: " + outOfTurn + " wrong");
    }
}
//> sums: true
//> hashes: true
//> flat field under a lock: 0 wrong
//> escape under a lock: 0 wrong
//> turns on a box: 0 wrong
