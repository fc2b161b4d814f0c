// rules: M2
class Main {
    static void run() {
        System.out.println(__MakeValue(1, 2)); // error
    }
}
