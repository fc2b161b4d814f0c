package byval.javac;

import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.RecordComponent;
import com.sun.tools.javac.code.Symbol.TypeSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCBinary;
import com.sun.tools.javac.tree.JCTree.JCBindingPattern;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCEnhancedForLoop;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCLambda;
import com.sun.tools.javac.tree.JCTree.JCMemberReference;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCPattern;
import com.sun.tools.javac.tree.JCTree.JCRecordPattern;
import com.sun.tools.javac.tree.JCTree.JCSynchronized;
import com.sun.tools.javac.tree.JCTree.JCTypeCast;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Position;
import java.util.Set;

/**
 * Settles what erasure would make undecidable: the forms of variables with no declared type, casts, {@code ==}, varargs
 * and method references. On the way it reports the misuse of plain values (N1, B5).
 */
final class SourceRewriter extends FormTranslator {
    private final Compilation compilation;
    private final Problems problems;
    private final GeneratedCode generated;

    SourceRewriter(Compilation compilation) {
        super(compilation);
        this.compilation = compilation;
        problems = compilation.problems();
        generated = compilation.generated();
    }

    @Override
    JCExpression adapt(JCExpression arm, boolean plain) {
        if (plain && arm.type.hasTag(TypeTag.BOT)) {
            if (generated.typeOfNull(arm) instanceof Type value) {
                return markers.unbox(trees.at(arm).cast(value, arm));
            }
            problems.error(arm, "a value cannot be null; declare its type with `@Boxed` where null is meant");
        }
        return arm;
    }

    @Override
    Signature signature(MethodSymbol method) {
        return forms.declared(method);
    }

    @Override
    boolean isInferred(JCVariableDecl variable) {
        return variable.declaredUsingVar() || variable.sym.owner.kind != Kind.TYP && generated.hasRetyped(variable);
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        if (forms.isValueClass(tree.sym)) {
            new ConstructorCheck(compilation, tree).check();
        }
        super.visitClassDef(tree);
    }

    @Override
    public void visitLambda(JCLambda tree) {
        if (tree.paramKind == JCLambda.ParameterKind.IMPLICIT) {
            Signature implemented = forms.implementedBy(tree);
            int index = 0;
            for (JCVariableDecl parameter : tree.params) {
                forms.infer(parameter.sym, implemented.isPlain(index++));
            }
        }
        super.visitLambda(tree);
    }

    @Override
    public void visitForeachLoop(JCEnhancedForLoop tree) {
        if (isInferred(tree.var)) {
            forms.infer(tree.var.sym, types.isArray(types.erasure(tree.expr.type)));
        }
        super.visitForeachLoop(tree);
    }

    @Override
    public void visitRecordPattern(JCRecordPattern tree) {
        List<? extends RecordComponent> components = tree.record.getRecordComponents();
        for (JCPattern nested : tree.nested) {
            // The parser notes where a variable starts only if no type is there to tell.
            if (nested instanceof JCBindingPattern binding && binding.var.startPos != Position.NOPOS) {
                forms.infer(binding.var.sym, forms.declared(components.head.accessor).plainResult());
            }
            translate(nested);
            components = components.tail;
        }
        result = tree;
    }

    /**
     * A cast to V unboxes, unless a processor wrote it, and a cast to {@code @Boxed V} boxes. The casts that remain
     * keep their operand's form.
     */
    @Override
    public void visitTypeCast(JCTypeCast tree) {
        boolean toValue = forms.isValueType(tree.type);
        boolean toBox = toValue && DeclarationCheck.isWrittenBoxed(tree.clazz);
        boolean toPlain = toValue && !toBox && !generated.contains(tree);
        if (toPlain) {
            adapt(TreeInfo.skipParens(tree.expr), true);
        }
        super.visitTypeCast(tree);
        if (forms.isPlain(tree) ? toBox : toPlain) {
            result = toBox ? markers.box(tree) : markers.unbox(tree);
        }
    }

    @Override
    public void visitBinary(JCBinary tree) {
        super.visitBinary(tree);
        if (!tree.hasTag(Tag.EQ) && !tree.hasTag(Tag.NE)
                || forms.valueClassOf(tree.lhs.type) == null && forms.valueClassOf(tree.rhs.type) == null) {
            return;
        }
        if (!tree.lhs.type.hasTag(TypeTag.BOT) && !tree.rhs.type.hasTag(TypeTag.BOT)) {
            trees.at(tree);
            JCExpression same = markers.same(tree.lhs, tree.rhs, currentClass.sym);
            result = tree.hasTag(Tag.EQ) ? same : trees.not(same);
        } else if ((forms.isPlain(tree.lhs) || forms.isPlain(tree.rhs)) && !generated.contains(tree)) {
            problems.error(tree, "a value is never null; remove the comparison, or declare the type with `@Boxed`");
        }
    }

    @Override
    public void visitApply(JCMethodInvocation tree) {
        super.visitApply(tree);
        MethodSymbol method = Forms.callee(tree);
        tree.varargsElement = varargsElement(method, tree.varargsElement, tree.args);
        JCExpression receiver = tree.meth instanceof JCFieldAccess access ? access.selected : null;
        if (isMonitorMethod(method) && (receiver == null || TreeInfo.name(receiver) == names._super
                ? forms.isValueClass(currentClass.sym)
                : forms.isPlain(receiver))) {
            reportMonitor(tree);
        }
        if (receiver != null && isEqualsOfValue(method) && forms.isPlain(receiver) && forms.isPlain(tree.args.head)
                && tree.args.head.type.tsym == method.owner) {
            result = trees.at(tree).call(markers.of(receiver.type).equal, receiver, tree.args.head);
        }
    }

    private boolean isEqualsOfValue(MethodSymbol method) {
        return method.name == names.equals
                && forms.isValueClass(method.owner)
                && method == trees.lookUp((TypeSymbol) method.owner, names.equals, List.of(trees.symbols.objectType));
    }

    @Override
    public void visitNewClass(JCNewClass tree) {
        if (tree.def != null) {
            AnonymousConstructor.inheritForms(tree, forms, types);
        }
        super.visitNewClass(tree);
        tree.varargsElement = varargsElement(tree.constructor, tree.varargsElement, tree.args);
    }

    /** The array for a {@code T...} is a flat {@code V[]} only if every element is a plain value (A2). */
    private Type varargsElement(Symbol method, Type inferred, List<JCExpression> arguments) {
        if (inferred == null || forms.valueClassOf(inferred) == null) {
            return inferred;
        }
        int fixed = method.type.getParameterTypes().size() - 1;
        return arguments.stream().skip(fixed).allMatch(forms::isPlain) ? inferred : declaredVarargs(method);
    }

    /** A method reference that touches a value becomes a lambda, whose body can convert. */
    @Override
    public void visitReference(JCMemberReference tree) {
        super.visitReference(tree);
        if (isMonitorMethod(tree.sym) && forms.isPlain(tree.expr)) {
            reportMonitor(tree);
        }
        if (tree.varargsElement != null && forms.valueClassOf(tree.varargsElement) != null) {
            tree.varargsElement = declaredVarargs(tree.sym);
        }
        if (mentionsValue(tree.getDescriptorType(types)) || mentionsValue(tree.sym.erasure(types))
                || forms.valueClassOf(tree.expr.type) != null) {
            // javac makes a lambda of a reference whose owner it finds inaccessible.
            tree.ownerAccessible = false;
        }
    }

    private boolean mentionsValue(Type method) {
        return method.getParameterTypes().prepend(method.getReturnType()).stream()
                .anyMatch(type -> forms.valueClassOf(type) != null);
    }

    @Override
    public void visitSynchronized(JCSynchronized tree) {
        super.visitSynchronized(tree);
        if (forms.isPlain(tree.lock)) {
            reportMonitor(tree.lock);
        }
    }

    private boolean isMonitorMethod(Symbol method) {
        return method.owner == trees.symbols.objectType.tsym
                && Set.of("wait", "notify", "notifyAll").contains(method.name.toString());
    }

    private void reportMonitor(JCTree use) {
        problems.error(use, "a value has no monitor; use an ordinary object, or a box kept in a `@Boxed` variable");
    }
}
