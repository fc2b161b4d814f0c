// An iterator that allocates nothing. A value cannot change, so `next` returns the next cursor. In return, a copy of a
// cursor is a bookmark.
public class Cursors {
    /** One word of a text, and the way to the next. */
    _ByValue record Word(String text, int start, int end) {
        static Word firstOf(String text) {
            return new Word(text, 0, 0).next();
        }

        Word next() {
            int from = end;
            while (from < text.length() && text.charAt(from) == ' ') from++;
            int space = text.indexOf(' ', from);
            return new Word(text, from, space < 0 ? text.length() : space);
        }

        boolean exists() {
            return start < end;
        }

        int length() {
            return end - start;
        }

        @Override
        public String toString() {
            return text.substring(start, end);
        }
    }

    public static void main(String[] args) {
        String text = "codes like a class and works like an int ".repeat(100_000) + "without any allocation at all";
        int count = 0;
        Word longest = Word.firstOf(text);
        for (Word word = Word.firstOf(text); word.exists(); word = word.next()) {
            count++;
            if (word.length() > longest.length()) longest = word;
        }
        System.out.println(count + " words");
        System.out.println("the longest is \"" + longest + "\", followed by \"" + longest.next() + "\"");
    }
}
//> 900005 words
//> the longest is "allocation", followed by "at"
