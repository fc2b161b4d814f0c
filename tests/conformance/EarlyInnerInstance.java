// rules: D10 D8
class Main {
    static _ByValue class Owner {
        class Part {}
        Part part;
        Owner() {
            part = new Part(); // error
        }
    }
}
