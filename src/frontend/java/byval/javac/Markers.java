package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import java.util.HashMap;
import java.util.Map;

/** Builds calls to the markers and to the other {@link Helpers} of value classes. */
final class Markers {
    private final Trees trees;
    private final Forms forms;
    private final Map<Symbol, Helpers> helpers = new HashMap<>();

    Markers(Trees trees, Forms forms) {
        this.trees = trees;
        this.forms = forms;
    }

    /** {@return the helpers of the value class that {@code type} erases to} */
    Helpers of(Type type) {
        return helpers.computeIfAbsent(
                trees.types.erasure(type).tsym, valueClass -> new Helpers((ClassSymbol) valueClass, trees, forms));
    }

    JCExpression box(JCExpression value) {
        return around(value, of(value.type).box);
    }

    JCExpression unbox(JCExpression reference) {
        return around(reference, of(reference.type).unbox);
    }

    JCExpression read(JCExpression load) {
        return around(load, of(load.type).read);
    }

    /** {@return {@code left == right} by rule E1, as code in {@code caller} writes it} */
    JCExpression same(JCExpression left, JCExpression right, ClassSymbol caller) {
        boolean leftIsPlain = forms.isPlain(left);
        boolean rightIsPlain = forms.isPlain(right);
        Helpers value = of(!rightIsPlain && forms.valueClassOf(left.type) != null ? left.type : right.type);
        if (leftIsPlain && rightIsPlain) {
            boolean accessible = (value.valueClass.flags() & (Flags.PUBLIC | Flags.PROTECTED)) != 0
                    || value.valueClass.packge() == caller.packge();
            return trees.call(accessible ? value.same : value.sameFromOutside, left, right);
        }
        return leftIsPlain ? trees.call(value.sameAsReference, left, right)
                : rightIsPlain ? trees.call(value.referenceSameAs, left, right)
                : trees.call(value.sameReferences, left, right);
    }

    private JCExpression around(JCExpression operand, MethodSymbol marker) {
        return trees.at(operand).call(marker, operand).setType(operand.type);
    }
}
