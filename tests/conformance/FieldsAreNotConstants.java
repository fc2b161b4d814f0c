// rules: D2 M3 M1
class Main {
    static _ByValue class Settings {
        static final int LIMIT = 9;
        final int size = 5;
        final String name = "n" + LIMIT;
        byte small = LIMIT;
        int[] steps = {size, small};
        long twice;
        { twice = size * 2L; }
        int size() { return size; }
    }
    static Settings unset;

    public static void main(String[] args) {
        Settings made = new Settings();
        System.out.println(made.size + " " + made.size() + " " + made.name + " " + made.steps[1] + " " + made.twice);
        System.out.println(unset.size + " " + unset.size() + " " + unset.name + " " + unset.steps + " " + unset.twice);
        Object box = unset;
        System.out.println(box + " " + switch (9) { case Settings.LIMIT -> "statics are constants"; default -> "?"; });
    }
}
//> 5 5 n9 9 10
//> 0 0 null null 0
//> Settings[size=0, name=null, small=0, steps=null, twice=0] statics are constants
