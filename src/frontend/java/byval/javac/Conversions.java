package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.tree.JCTree.JCBinary;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCInstanceOf;
import com.sun.tools.javac.tree.JCTree.JCLambda;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewArray;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCUnary;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;

/** Boxes and unboxes wherever a lowered expression has one form and its context wants the other (B1, B3). */
final class Conversions extends FormTranslator {
    private final Compilation compilation;
    private final LambdaSignatures lambdas;

    Conversions(Compilation compilation, LambdaSignatures lambdas) {
        super(compilation);
        this.compilation = compilation;
        this.lambdas = lambdas;
    }

    @Override
    JCExpression adapt(JCExpression arm, boolean plain) {
        // A new V is a fresh box until its marker makes it a value.
        boolean isValue = forms.isPlain(arm) && !arm.hasTag(Tag.NEWCLASS);
        return isValue == plain ? arm : plain ? markers.unbox(arm) : markers.box(arm);
    }

    @Override
    Signature signature(MethodSymbol method) {
        return forms.lowered(method);
    }

    @Override
    boolean isInferred(JCVariableDecl variable) {
        return (variable.sym.flags() & Flags.SYNTHETIC) != 0 && variable.sym.owner.kind != Kind.TYP;
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        // Members that are added on the way need no conversion.
        currentClass = tree;
        tree.defs.forEach(this::translate);
        result = tree;
    }

    @Override
    public void visitMethodDef(JCMethodDecl tree) {
        inferParameters(tree.params, signature(tree.sym), tree.sym.flags());
        super.visitMethodDef(tree);
    }

    private void inferParameters(List<JCVariableDecl> parameters, Signature signature, long ownerFlags) {
        int index = 0;
        for (JCVariableDecl parameter : parameters) {
            if (((ownerFlags | parameter.sym.flags()) & Flags.SYNTHETIC) != 0) {
                forms.infer(parameter.sym, signature.isPlain(index));
            }
            index++;
        }
    }

    /** Where a parameter differs from the interface's, byval converts at the call; the prologue does so elsewhere. */
    @Override
    public void visitLambda(JCLambda tree) {
        Signature implemented = forms.implementedBy(tree);
        inferParameters(tree.params, implemented, 0);
        super.visitLambda(tree);
        ListBuffer<JCStatement> prologue = new ListBuffer<>();
        int index = 0;
        for (JCVariableDecl parameter : tree.params) {
            boolean plain = forms.isPlain(parameter.sym);
            if (plain != implemented.isPlain(index++) && forms.isValueType(parameter.sym.type)) {
                JCExpression value = markers.unbox(trees.at(parameter).make.Ident(parameter.sym));
                prologue.add(plain ? trees.make.Exec(value) : trees.make.Assignment(parameter.sym, markers.box(value)));
            }
        }
        lambdas.add(tree, returnsNothing(tree), prologue.toList());
    }

    /** Inside V, {@code this} is a value: an inherited method gets a box of it, like any other reference. */
    @Override
    public void visitApply(JCMethodInvocation tree) {
        MethodSymbol method = Forms.callee(tree);
        JCFieldAccess superCall = tree.meth instanceof JCFieldAccess access
                && TreeInfo.name(access.selected) == names._super ? access : null;
        super.visitApply(tree);
        if (forms.isValueClass(currentClass.sym) && !method.isStatic() && !method.isConstructor() && !method.isDynamic()
                && method.owner != currentClass.sym && (superCall != null || tree.meth.hasTag(Tag.IDENT))) {
            JCExpression box = markers.box(trees.at(tree).self(currentClass.sym));
            if (superCall == null) {
                tree.meth = trees.make.Select(box, method);
            } else {
                tree.meth = trees.make.Ident(Accessors.forSuperCall(currentClass, superCall, compilation));
                tree.args = tree.args.prepend(box);
            }
        }
    }

    /** Other JVMs start an array with nulls, which a view of it as an {@code Object[]} would show (M3). */
    @Override
    public void visitNewArray(JCNewArray tree) {
        super.visitNewArray(tree);
        Type element = tree.type;
        for (int level = 0; level < tree.dims.size(); level++) {
            element = types.elemtype(element);
        }
        if (tree.elems == null && forms.isValueType(element)) {
            Helpers helpers = markers.of(element);
            trees.at(tree);
            result = tree.dims.size() == 1
                    ? trees.call(helpers.fill, tree)
                    : trees.cast(tree.type, trees.call(helpers.fillDeep, tree));
        }
    }

    // javac's desugaring tests for null and for the class. On a value the answer is known, and asking would box it.

    @Override
    public void visitUnary(JCUnary tree) {
        tree.arg = convert(tree.arg, Wanted.EITHER);
        result = tree.hasTag(Tag.NULLCHK) && forms.isPlain(tree.arg) ? tree.arg : tree;
    }

    @Override
    public void visitBinary(JCBinary tree) {
        if ((tree.hasTag(Tag.EQ) || tree.hasTag(Tag.NE)) && TreeInfo.isNull(tree.rhs) && forms.isPlain(tree.lhs)) {
            result = known(tree.hasTag(Tag.NE), convert(tree.lhs, Wanted.VALUE));
        } else {
            super.visitBinary(tree);
        }
    }

    @Override
    public void visitTypeTest(JCInstanceOf tree) {
        tree.expr = convert(tree.expr, Wanted.EITHER);
        result = forms.isPlain(tree.expr)
                ? known(types.isSubtype(types.erasure(tree.expr.type), types.erasure(tree.pattern.type)), tree.expr)
                : tree;
    }

    private JCExpression known(boolean answer, JCExpression operand) {
        TreeMaker make = trees.at(operand).make;
        return make.LetExpr(List.of(make.Exec(operand)), make.Literal(answer)).setType(trees.symbols.booleanType);
    }
}
