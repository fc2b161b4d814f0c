package byval.javac;

import com.sun.source.tree.TreeVisitor;
import com.sun.tools.javac.code.Symbol.TypeSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.comp.ArgumentAttr;
import com.sun.tools.javac.comp.Attr;
import com.sun.tools.javac.comp.Check.CheckContext;
import com.sun.tools.javac.comp.DeferredAttr;
import com.sun.tools.javac.comp.Env;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCTypeCast;
import com.sun.tools.javac.tree.Pretty;
import com.sun.tools.javac.tree.TreeCopier;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.util.List;

/**
 * {@code __MakeValue(args)}: a {@code new} expression that learns its class from its context (M2). It meets javac's
 * visitors halfway, in {@code accept}, so that none of them has to be replaced.
 */
final class MakeValue extends JCNewClass {
    static final String KEYWORD = "__MakeValue";

    private final Compilation compilation;
    private final JCIdent keyword;

    MakeValue(Compilation compilation, JCIdent keyword, List<JCExpression> arguments) {
        super(null, List.nil(), keyword, arguments, null);
        this.compilation = compilation;
        this.keyword = keyword;
        pos = keyword.pos;
    }

    @Override
    public void accept(Visitor visitor) {
        switch (visitor) {
            case ArgumentAttr arguments -> defer(arguments);
            case Attr attr -> attribute(attr);
            case Pretty printer -> printer.visitApply(asWritten());
            default -> super.accept(visitor);
        }
    }

    /** An annotation processor may print an expression into a source of its own. */
    private JCMethodInvocation asWritten() {
        return compilation.trees().make.Apply(List.nil(), keyword, args);
    }

    /** Overload resolution tries each candidate on a copy, which must learn its class afresh. */
    @Override
    @SuppressWarnings("unchecked")
    public <R, D> R accept(TreeVisitor<R, D> visitor, D data) {
        R result = super.accept(visitor, data);
        return visitor instanceof TreeCopier<?> && result instanceof JCNewClass copy
                ? (R) new MakeValue(compilation, keyword, copy.args)
                : result;
    }

    /** As an argument it is typed once for each candidate method, like an implicit lambda. */
    private void defer(ArgumentAttr arguments) {
        Type deferred = Internals.construct(
                DeferredAttr.DeferredType.class, Internals.get(arguments, "deferredAttr"), this,
                Internals.get(arguments, "env"));
        Internals.call(ArgumentAttr.class, arguments, "setResult", this, deferred);
    }

    private void attribute(Attr attr) {
        Object context = Internals.get(attr, "resultInfo");
        Type expected = (Type) Internals.get(context, "pt");
        if (expected.hasTag(TypeTag.NONE)) {
            expected = enclosingCast((Env<?>) Internals.get(attr, "env"));
        }
        TypeSymbol valueClass = compilation.types().cvarLowerBound(expected).tsym;
        if (!compilation.forms().isValueClass(valueClass)) {
            reject(attr, context, expected);
            return;
        }
        TreeMaker make = compilation.trees().make.at(pos);
        clazz = make.Ident(valueClass);
        if (valueClass.type.getTypeArguments().nonEmpty()) {
            clazz = make.TypeApply(clazz, List.nil());
        }
        attr.visitNewClass(this);
    }

    /** javac passes a cast's type on to lambdas only. */
    private Type enclosingCast(Env<?> innermost) {
        for (Env<?> env = innermost; env != null; env = env.next) {
            if (env.tree instanceof JCTypeCast cast && Arms.of(cast.expr).contains(this)) {
                return cast.clazz.type;
            }
        }
        return Type.noType;
    }

    /** Fails through the check context: for a candidate method that only makes it inapplicable. */
    private void reject(Attr attr, Object context, Type expected) {
        type = compilation.types().createErrorType(compilation.symbols().objectType);
        Internals.set(attr, "result", type);
        if (expected.isErroneous()) {
            return;
        }
        String text = "%s needs a context that expects a value class%s; write `new` and the class"
                .formatted(KEYWORD, expected.hasTag(TypeTag.NONE) ? "" : ", not " + expected);
        ((CheckContext) Internals.get(context, "checkContext")).report(this, compilation.problems().detail(text));
    }
}
