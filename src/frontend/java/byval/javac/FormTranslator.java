package byval.javac;

import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCConditional;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCExpressionStatement;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCLambda;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewArray;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCParens;
import com.sun.tools.javac.tree.JCTree.JCReturn;
import com.sun.tools.javac.tree.JCTree.JCTypeCast;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.JCYield;
import com.sun.tools.javac.tree.JCTree.LetExpr;
import com.sun.tools.javac.tree.TreeTranslator;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;
import com.sun.tools.javac.util.Names;

/** Walks a class and tells {@link #adapt} which form each context wants of each arm of its expression. */
abstract class FormTranslator extends TreeTranslator {
    enum Wanted {
        VALUE,
        REFERENCE,
        /** The form that the expression has: a value if all its arms are. */
        EITHER;

        static Wanted plainIf(boolean plain) {
            return plain ? VALUE : REFERENCE;
        }
    }

    final Forms forms;
    final Trees trees;
    final Markers markers;
    final Types types;
    final Names names;
    JCClassDecl currentClass;
    private Wanted returned;

    FormTranslator(Compilation compilation) {
        forms = compilation.forms();
        trees = compilation.trees();
        markers = compilation.markers();
        types = compilation.types();
        names = compilation.names();
    }

    /** {@return what stands for an arm, itself translated, where a value ({@code plain}) or a reference is wanted} */
    abstract JCExpression adapt(JCExpression arm, boolean plain);

    /** {@return a method's signature at this stage of the compilation} */
    abstract Signature signature(MethodSymbol method);

    /** {@return whether a variable takes its form from its initializer} */
    abstract boolean isInferred(JCVariableDecl variable);

    final JCExpression convert(JCExpression expression, Wanted wanted) {
        if (expression == null) {
            return null;
        }
        JCExpression translated = unconverted(expression);
        boolean plain = wanted == Wanted.EITHER ? forms.isPlain(translated) : wanted == Wanted.VALUE;
        return Arms.replace(translated, arm -> adapt(arm, plain));
    }

    final JCExpression unconverted(JCExpression expression) {
        return super.translate(expression);
    }

    /** Every context that is not named below wants a reference or a primitive. */
    @Override
    @SuppressWarnings("unchecked")
    public final <T extends JCTree> T translate(T tree) {
        return tree instanceof JCExpression expression
                ? (T) convert(expression, Wanted.REFERENCE)
                : super.translate(tree);
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        JCClassDecl enclosing = currentClass;
        currentClass = tree;
        for (List<JCTree> members = tree.defs; members.nonEmpty(); members = members.tail) {
            members.head = translate(members.head);
        }
        currentClass = enclosing;
        result = tree;
    }

    @Override
    public void visitMethodDef(JCMethodDecl tree) {
        Wanted enclosing = returned;
        returned = Wanted.plainIf(signature(tree.sym).plainResult());
        tree.body = translate(tree.body);
        returned = enclosing;
        result = tree;
    }

    @Override
    public void visitLambda(JCLambda tree) {
        Wanted enclosing = returned;
        returned = returnsNothing(tree) ? Wanted.EITHER : Wanted.plainIf(forms.implementedBy(tree).plainResult());
        tree.body = tree.body instanceof JCExpression body ? convert(body, returned) : translate(tree.body);
        returned = enclosing;
        result = tree;
    }

    final boolean returnsNothing(JCLambda lambda) {
        return lambda.getDescriptorType(types).getReturnType().hasTag(TypeTag.VOID);
    }

    @Override
    public void visitReturn(JCReturn tree) {
        tree.expr = convert(tree.expr, returned);
        result = tree;
    }

    @Override
    public void visitVarDef(JCVariableDecl tree) {
        if (tree.init != null && isInferred(tree) && forms.isValueType(tree.sym.type)) {
            tree.init = convert(tree.init, Wanted.EITHER);
            forms.infer(tree.sym, forms.isPlain(tree.init));
        } else {
            tree.init = convert(tree.init, Wanted.plainIf(forms.isPlain(tree.sym)));
        }
        result = tree;
    }

    @Override
    public void visitAssign(JCAssign tree) {
        tree.lhs = unconverted(tree.lhs);
        tree.rhs = convert(tree.rhs, Wanted.plainIf(forms.isPlain(tree.lhs)));
        result = tree;
    }

    @Override
    public void visitExec(JCExpressionStatement tree) {
        tree.expr = convert(tree.expr, Wanted.EITHER);
        result = tree;
    }

    @Override
    public void visitApply(JCMethodInvocation tree) {
        tree.meth = unconverted(tree.meth);
        tree.args = Marker.calledBy(tree) == Marker.BOX
                ? tree.args.map(value -> convert(value, Wanted.VALUE))
                : arguments(tree.args, Forms.callee(tree), 0, tree.varargsElement);
        result = tree;
    }

    @Override
    public void visitNewClass(JCNewClass tree) {
        tree.encl = convert(tree.encl, Wanted.EITHER);
        tree.def = translate(tree.def);
        // Until erasure, `outer.new C() {}` leaves the first parameter of its constructor out of the arguments.
        int first = tree.encl != null && tree.def != null ? 1 : 0;
        tree.args = arguments(tree.args, (MethodSymbol) tree.constructor, first, tree.varargsElement);
        result = tree;
    }

    private List<JCExpression> arguments(List<JCExpression> arguments, MethodSymbol method, int first, Type varargs) {
        Signature signature = signature(method);
        int fixed = varargs == null ? Integer.MAX_VALUE : method.type.getParameterTypes().size() - 1;
        ListBuffer<JCExpression> converted = new ListBuffer<>();
        for (JCExpression argument : arguments) {
            int index = first + converted.size();
            boolean plain = index < fixed ? signature.isPlain(index) : forms.isValueType(declaredVarargs(method));
            converted.add(index >= fixed && !plain ? unconverted(argument) : convert(argument, Wanted.plainIf(plain)));
        }
        return converted.toList();
    }

    final Type declaredVarargs(Symbol method) {
        return types.elemtype(method.baseSymbol().erasure(types).getParameterTypes().last());
    }

    @Override
    public void visitNewArray(JCNewArray tree) {
        tree.dims = translate(tree.dims);
        if (tree.elems != null) {
            Wanted element = Wanted.plainIf(forms.valueClassOf(types.elemtype(tree.type)) != null);
            tree.elems = tree.elems.map(each -> convert(each, element));
        }
        result = tree;
    }

    /** V's own members take a value (B4), and so does {@code getClass}, which cannot tell one box from another. */
    @Override
    public void visitSelect(JCFieldAccess tree) {
        boolean takesValue = tree.sym != null
                && (tree.sym.isStatic() || tree.sym.name == names.getClass || forms.isValueClass(tree.sym.owner));
        tree.selected = convert(tree.selected, takesValue ? Wanted.EITHER : Wanted.REFERENCE);
        result = tree;
    }

    @Override
    public void visitTypeCast(JCTypeCast tree) {
        tree.expr = convert(tree.expr, forms.isValueType(tree.type) ? Wanted.EITHER : Wanted.REFERENCE);
        result = tree;
    }

    // The arms below are converted later, by the context of the whole expression.

    @Override
    public void visitParens(JCParens tree) {
        tree.expr = unconverted(tree.expr);
        result = tree;
    }

    @Override
    public void visitConditional(JCConditional tree) {
        tree.cond = translate(tree.cond);
        tree.truepart = unconverted(tree.truepart);
        tree.falsepart = unconverted(tree.falsepart);
        result = tree;
    }

    @Override
    public void visitYield(JCYield tree) {
        tree.value = unconverted(tree.value);
        result = tree;
    }

    @Override
    public void visitLetExpr(LetExpr tree) {
        tree.defs = translate(tree.defs);
        tree.expr = unconverted(tree.expr);
        result = tree;
    }
}
