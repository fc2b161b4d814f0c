package byval.javac;

import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCConditional;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCParens;
import com.sun.tools.javac.tree.JCTree.JCSwitchExpression;
import com.sun.tools.javac.tree.JCTree.JCYield;
import com.sun.tools.javac.tree.JCTree.LetExpr;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;
import java.util.function.UnaryOperator;

/**
 * The arms of an expression: the subexpressions whose value becomes its value, through parentheses, {@code ?:} and
 * {@code switch}. A context converts each arm by itself, so that no value and reference ever meet at a join.
 */
final class Arms {
    private Arms() {}

    static List<JCExpression> of(JCExpression expression) {
        ListBuffer<JCExpression> arms = new ListBuffer<>();
        replace(expression, arm -> {
            arms.add(arm);
            return arm;
        });
        return arms.toList();
    }

    static JCExpression replace(JCExpression expression, UnaryOperator<JCExpression> change) {
        switch (expression) {
            case JCParens parens -> parens.expr = replace(parens.expr, change);
            case LetExpr let -> let.expr = replace(let.expr, change);
            case JCConditional choice -> {
                choice.truepart = replace(choice.truepart, change);
                choice.falsepart = replace(choice.falsepart, change);
            }
            case JCSwitchExpression choice -> new TreeScanner() {
                @Override
                public void visitYield(JCYield yield) {
                    yield.value = replace(yield.value, change);
                }

                @Override
                public void scan(JCTree tree) {
                    // A yield inside an expression or a class belongs to another switch.
                    if (!(tree instanceof JCExpression || tree instanceof JCClassDecl)) {
                        super.scan(tree);
                    }
                }
            }.scan(choice.cases);
            default -> {
                return change.apply(expression);
            }
        }
        return expression;
    }
}
