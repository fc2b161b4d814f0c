// rules: D10
class Main {
    static _ByValue class Digit {
        int n;
        Digit(int n) {
            if (n < 10) {
                this.n = n;
                System.out.println(this);
            } else {
                throw new IllegalArgumentException(toString()); // error
            }
        }
    }
}
