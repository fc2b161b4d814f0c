package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class OrderTest {
    private final Line[] order = {new Line("tea", new Price(3_50), 2), new Line("cake", new Price(4_25), 1)};

    @BeforeAll
    static void nameTheVm() {
        System.out.println("Testing on " + System.getProperty("java.vm.name"));
    }

    @Test
    void pricesAreComparedByTheirFields() {
        assertTrue(Line.total(order) == new Price(11_25));
    }

    @Test
    void aNewArrayHoldsDefaultValues() {
        assertEquals(new Price(0), Line.total(new Line[3]));
    }

    @Test
    void onlyABoxCanBeNull() {
        assertNull(Line.find("soup", order));
        assertThrows(NullPointerException.class, () -> Line.total(Line.find("soup", order)));
    }
}
