package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCBlock;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCLambda;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Carries the forms of lambdas over to the methods that javac makes of them, with new symbols but the same body. */
final class LambdaSignatures {
    /** The plain variables are the lambda's parameters and what it captures, by their names in the method. */
    private record Lambda(boolean plainResult, Set<Name> plainVariables) {}

    private final Forms forms;
    private final Trees trees;
    private final Map<JCTree, Lambda> byBody = new HashMap<>();

    LambdaSignatures(Compilation compilation) {
        forms = compilation.forms();
        trees = compilation.trees();
    }

    boolean arePending() {
        return !byBody.isEmpty();
    }

    /** Notes a converted lambda, and puts {@code prologue} before its body. */
    void add(JCLambda lambda, boolean returnsNothing, List<JCStatement> prologue) {
        Lambda plain = new Lambda(forms.implementedBy(lambda).plainResult(), plainVariables(lambda));
        if (!plain.plainResult && plain.plainVariables.isEmpty() && prologue.isEmpty()) {
            return;
        }
        if (lambda.body instanceof JCExpression expression) {
            TreeMaker make = trees.at(expression).make;
            lambda.body = make.Block(0, List.of(returnsNothing ? make.Exec(expression) : make.Return(expression)));
            lambda.canCompleteNormally = returnsNothing;
        }
        JCBlock body = (JCBlock) lambda.body;
        body.stats = body.stats.prependList(prologue);
        byBody.put(body, plain);
    }

    private Set<Name> plainVariables(JCLambda lambda) {
        Set<Symbol> used = new HashSet<>();
        Set<Symbol> local = new HashSet<>();
        new TreeScanner() {
            @Override
            public void visitIdent(JCIdent tree) {
                if (tree.sym instanceof VarSymbol variable
                        && (variable.owner.kind != Kind.TYP || (variable.flags() & Flags.LOCAL_CAPTURE_FIELD) != 0)) {
                    used.add(variable);
                }
            }

            @Override
            public void visitVarDef(JCVariableDecl tree) {
                local.add(tree.sym);
                super.visitVarDef(tree);
            }
        }.scan(lambda.body);
        used.removeAll(local);
        lambda.params.forEach(parameter -> used.add(parameter.sym));
        return used.stream()
                .filter(variable -> forms.isPlain((VarSymbol) variable))
                .map(variable -> variable.owner.kind == Kind.TYP ? variable.baseSymbol().name : variable.name)
                .collect(Collectors.toSet());
    }

    void assignTo(JCClassDecl lowered) {
        for (JCTree member : lowered.defs) {
            if (member instanceof JCMethodDecl method && method.sym.isLambdaMethod()) {
                Lambda lambda = Objects.requireNonNullElse(byBody.remove(method.body), new Lambda(false, Set.of()));
                Signature signature = Signature.of(lambda.plainResult);
                int index = 0;
                for (JCVariableDecl parameter : method.params) {
                    signature.plainParameters().set(index++, lambda.plainVariables.contains(parameter.name));
                }
                forms.assign(method.sym, signature);
            }
        }
    }
}
