package byval.javac;

import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.TreeInfo;

/** The static methods that byval treats as instructions. It knows them by name and descriptor. */
enum Marker {
    UNBOX("byval$unbox", true),
    READ("byval$read", true),
    DEFAULT("byval$default", true),
    BOX("byval$box", false),
    FILL("byval$fill", false);

    private static final Marker[] ALL = values();

    final String methodName;
    final boolean yieldsValue;

    Marker(String methodName, boolean yieldsValue) {
        this.methodName = methodName;
        this.yieldsValue = yieldsValue;
    }

    /** {@return the marker of this method's name, or null} */
    static Marker named(Symbol method) {
        for (Marker marker : ALL) {
            if (method.name.contentEquals(marker.methodName)) {
                return marker;
            }
        }
        return null;
    }

    static Marker calledBy(JCMethodInvocation call) {
        return named(TreeInfo.symbol(call.meth));
    }
}
