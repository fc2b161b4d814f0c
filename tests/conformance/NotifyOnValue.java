// rules: B5
class Main {
    _ByValue record Key(int id) {}
    static void run(Key key, @byval.Boxed Key box) {
        box.notifyAll();
        key.notifyAll(); // error
    }
}
