package byval.javac;

import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeScanner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Knows which trees an annotation processor wrote, taking V for an ordinary class (N4). */
final class GeneratedCode {
    private final Set<JCTree> written = new HashSet<>();
    private final Set<JCTree> generated = new HashSet<>();
    private final Set<JCVariableDecl> retyped = new HashSet<>();
    private final Map<JCTree, Type> nullTypes = new HashMap<>();

    /** {@return whether a source declares a value class or uses {@code __MakeValue}} */
    static boolean knowsValues(JCCompilationUnit unit) {
        return treesIn(unit).stream().anyMatch(tree -> tree instanceof MakeValue
                || tree instanceof JCClassDecl declaration && ValueSyntax.isValueClass(declaration));
    }

    void takeAsWritten(JCCompilationUnit unit) {
        written.addAll(treesIn(unit));
    }

    /** {@return whether a source, which processors are done with, holds generated code} */
    boolean findIn(JCCompilationUnit unit) {
        boolean found = false;
        for (JCTree tree : treesIn(unit)) {
            if (!written.contains(tree)) {
                generated.add(tree);
                found = true;
            } else if (tree instanceof JCVariableDecl variable && !written.contains(variable.vartype)) {
                retyped.add(variable);
            }
        }
        return found;
    }

    boolean contains(JCTree tree) {
        return generated.contains(tree);
    }

    /** {@return whether the user declared the variable, but its type is not one that they wrote} */
    boolean hasRetyped(JCVariableDecl variable) {
        return retyped.contains(variable);
    }

    void noteNull(JCTree literal, Type value) {
        nullTypes.put(literal, value);
    }

    /** {@return the V that a generated {@code null} is converted to, or null for any other tree} */
    Type typeOfNull(JCTree literal) {
        return nullTypes.get(literal);
    }

    private static List<JCTree> treesIn(JCCompilationUnit unit) {
        List<JCTree> trees = new ArrayList<>();
        new TreeScanner() {
            @Override
            public void scan(JCTree tree) {
                if (tree != null) {
                    trees.add(tree);
                    super.scan(tree);
                }
            }
        }.scan(unit);
        return trees;
    }
}
