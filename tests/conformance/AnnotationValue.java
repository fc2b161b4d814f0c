// rules: D4 D1
class Main {
    @byval.ByValue @interface Note {} // error
}
