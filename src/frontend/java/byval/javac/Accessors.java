package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCAssignOp;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCExpressionStatement;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCReturn;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCUnary;
import com.sun.tools.javac.tree.TreeInfo;

/** The synthetic methods that stand in for a member which the JVM would not let the caller reach directly. */
final class Accessors {
    private Accessors() {}

    /** Gives each of javac's accessors in a lowered class the forms of the member behind it. */
    static void assignSignatures(JCClassDecl lowered, Compilation compilation) {
        for (JCTree member : lowered.defs) {
            if (member instanceof JCMethodDecl method && (method.sym.flags() & Flags.SYNTHETIC) != 0
                    && (method.sym.isConstructor() || method.name.toString().startsWith("access$"))) {
                compilation.forms().assign(method.sym, signature(method, compilation.forms()));
            }
        }
    }

    /** The body is one statement: it reads, updates or calls the member. */
    private static Signature signature(JCMethodDecl accessor, Forms forms) {
        JCStatement statement = accessor.body.stats.head;
        JCExpression access = statement instanceof JCReturn exit ? exit.expr : ((JCExpressionStatement) statement).expr;
        Symbol member = TreeInfo.symbol(switch (access) {
            case JCMethodInvocation call -> call.meth;
            case JCAssign assignment -> assignment.lhs;
            case JCAssignOp update -> update.lhs;
            case JCUnary update -> update.arg;
            default -> access;
        });
        Signature signature = member instanceof MethodSymbol method ? forms.lowered(method)
                : !forms.isPlain((VarSymbol) member) ? Signature.REFERENCES
                : access instanceof JCAssign ? Signature.of(true, 0)
                : Signature.of(true);
        if (member.isStatic() || member.isConstructor()) {
            return signature;
        }
        Signature withReceiver = signature.after(1);
        withReceiver.plainParameters().set(0, forms.isValueClass(member.owner));
        return withReceiver;
    }

    /**
     * Adds to a value class a static method that makes the call {@code super.method(...)} on its first parameter.
     * In place, javac would always pass {@code this}, but an inherited method must get a box (B4).
     */
    static MethodSymbol forSuperCall(JCClassDecl valueClass, JCFieldAccess target, Compilation compilation) {
        Trees trees = compilation.trees().at(target);
        MethodSymbol method = (MethodSymbol) target.sym;
        Type erased = method.erasure(trees.types);
        // javac makes the calls in an accessor whose name ends in an odd digit non-virtual.
        MethodSymbol accessor = trees.method(valueClass.sym, Flags.PRIVATE | Flags.STATIC | Flags.SYNTHETIC,
                "access$super" + valueClass.defs.size() + "$1", erased.getReturnType(),
                erased.getParameterTypes().prepend(valueClass.sym.erasure(trees.types)));
        compilation.forms().assign(accessor, compilation.forms().lowered(method).after(1));
        JCExpression receiver = trees.parameter(accessor, 0).setType(trees.types.erasure(target.selected.type));
        JCExpression call = trees.apply(
                trees.make.Select(receiver, method), accessor.params().tail.map(trees.make::Ident));
        trees.define(valueClass, accessor, trees.make.Call(call));
        return accessor;
    }
}
