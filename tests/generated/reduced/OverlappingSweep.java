import static generated.Support.*;

/** Where a loop's two arrays are one, each trip reads what the last one stored, so it must not run as a vector. */
public class OverlappingSweep implements Runnable {
    static void sweep(char[] to, char[] from) {
        for (int i = 1, end = Math.min(to.length, from.length) - 2; i < end; i++) {
            to[i + 1] = (char) (from[i] + 3);
        }
    }

    public void run() {
        char[] chars = generated.Tables.makechar(40, 0);
        sweep(chars, round % 2 == 0 ? chars : chars.clone());
        generated.Tables.mixchar(chars);
    }
}
