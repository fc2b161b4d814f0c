// rules: B5 B4
class Main {
    _ByValue record Key(int id) {
        void pause() throws InterruptedException {
            wait(10); // error
        }
    }
}
