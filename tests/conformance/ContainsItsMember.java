// rules: D7 D8
class Main {
    static _ByValue class Table { Row first; Table(Row first) { this.first = first; } _ByValue class Row {} } // error
}
