package shop;

import byval.Boxed;
import byval.ByValue;

/** One line of an order. The price is stored inside it. */
@ByValue
public record Line(String article, Price each, int count) {
    public static Price total(Line... lines) {
        Price total = new Price(0);
        for (Line line : lines) {
            total = total.plus(line.each.times(line.count));
        }
        return total;
    }

    /** {@return the article's line, or null} */
    public static @Boxed Line find(String article, Line... lines) {
        for (Line line : lines) {
            if (line.article.equals(article)) {
                return line;
            }
        }
        return null;
    }
}
