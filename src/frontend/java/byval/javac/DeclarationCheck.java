package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAnnotatedType;
import com.sun.tools.javac.tree.JCTree.JCAnnotation;
import com.sun.tools.javac.tree.JCTree.JCArrayTypeTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewArray;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCTypeApply;
import com.sun.tools.javac.tree.JCTree.JCTypeParameter;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Reports the declarations that break a rule about types (D7, N3), and ambiguous uses of {@code __MakeValue} (M2). */
final class DeclarationCheck extends TreeScanner {
    /** The VM's limit on the primitives and references in one value. */
    private static final int MAX_LEAVES = 4096;

    private final Forms forms;
    private final Problems problems;
    private final Types types;
    private final Deque<ClassSymbol> enclosing = new ArrayDeque<>();
    private final Set<Symbol> inReportedCycle = new HashSet<>();
    private final Map<Symbol, Integer> leafCounts = new HashMap<>();

    DeclarationCheck(Compilation compilation) {
        forms = compilation.forms();
        problems = compilation.problems();
        types = compilation.types();
    }

    /** {@return whether a type in an expression is written with {@code @Boxed}} */
    static boolean isWrittenBoxed(JCTree type) {
        return switch (type) {
            case JCTypeApply generic -> isWrittenBoxed(generic.clazz);
            case JCAnnotatedType annotated -> hasBoxed(annotated.annotations);
            default -> false;
        };
    }

    private static boolean hasBoxed(List<JCAnnotation> annotations) {
        return annotations.stream().anyMatch(each -> each.type.tsym.flatName().contentEquals(Annotations.BOXED));
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        if (forms.isValueClass(tree.sym) && !inReportedCycle.contains(tree.sym)) {
            checkContainment(tree);
        }
        checkOverrides(tree);
        enclosing.push(tree.sym);
        super.visitClassDef(tree);
        enclosing.pop();
    }

    private void checkContainment(JCClassDecl tree) {
        List<Symbol> cycle = pathTo(tree.sym, tree.sym, new HashSet<>());
        if (cycle != null) {
            cycle.forEach(step -> inReportedCycle.add(step.enclClass()));
            String steps = cycle.stream()
                    .map(step -> step.kind == Kind.VAR
                            ? step.owner.name + "." + step.name
                            : "the enclosing instance of " + step.name)
                    .collect(Collectors.joining(" -> "));
            problems.error(TreeInfo.diagnosticPositionFor(cycle.head, tree),
                    "value class %s contains itself: %s -> %1$s; declare one of these fields `@Boxed`",
                    tree.name, steps);
        } else if (leaves(tree.sym) > MAX_LEAVES) {
            problems.error(tree, "value class %s is too large: it holds %s primitives and references, nested values "
                    + "included, and the limit is %s; declare a field `@Boxed`",
                    tree.name, leaves(tree.sym), MAX_LEAVES);
        }
    }

    /** A part that is too large, or that contains itself, has an error of its own and adds next to nothing. */
    private int leaves(ClassSymbol valueClass) {
        if (leafCounts.putIfAbsent(valueClass, 0) == null) {
            int count = 0;
            for (Symbol member : valueClass.getEnclosedElements()) {
                if (member instanceof VarSymbol field && member.getKind().isField() && !field.isStatic()) {
                    int width = forms.isPlain(field) && field.type.tsym instanceof ClassSymbol part
                            && !Annotations.isAtomic(part) ? leaves(part) : 1;
                    count += width > MAX_LEAVES ? 1 : width;
                }
            }
            leafCounts.put(valueClass, count);
        }
        return leafCounts.get(valueClass);
    }

    /** {@return the fields that lead from one value class to another, or null; a class stands for its hidden field} */
    private List<Symbol> pathTo(Symbol goal, Symbol from, Set<Symbol> seen) {
        Map<Symbol, Symbol> contents = new LinkedHashMap<>();
        for (Symbol member : from.getEnclosedElements()) {
            if (member instanceof VarSymbol field && member.getKind().isField() && !field.isStatic()
                    && forms.isPlain(field)) {
                contents.put(field, field.type.tsym);
            }
        }
        if (from.hasOuterInstance() && forms.isValueClass(from.owner)) {
            contents.put(from, from.owner);
        }
        for (Map.Entry<Symbol, Symbol> step : contents.entrySet()) {
            Symbol inner = step.getValue();
            List<Symbol> rest = inner == goal ? List.nil() : seen.add(inner) ? pathTo(goal, inner, seen) : null;
            if (rest != null) {
                return rest.prepend(step.getKey());
            }
        }
        return null;
    }

    /** Looks from the supertypes down, since an inherited method may be what implements an interface. */
    private void checkOverrides(JCClassDecl tree) {
        for (Type supertype : types.closure(tree.sym.type)) {
            // The JDK's modules know no value class.
            if (supertype.tsym == tree.sym || (supertype.tsym.packge().modle.flags_field & Flags.SYSTEM_MODULE) != 0) {
                continue;
            }
            for (Symbol member : supertype.tsym.members().getSymbols()) {
                if (member instanceof MethodSymbol inherited && !inherited.isConstructor() && passesValues(inherited)) {
                    checkOverridesOf(inherited, tree);
                }
            }
        }
    }

    private boolean passesValues(MethodSymbol method) {
        return method.type.getParameterTypes().prepend(method.getReturnType()).stream().anyMatch(forms::isValueType);
    }

    private void checkOverridesOf(MethodSymbol inherited, JCClassDecl tree) {
        // Only an interface's method can newly meet one that the class inherits.
        for (Type holder : inherited.owner.isInterface() ? types.closure(tree.sym.type) : List.of(tree.sym.type)) {
            for (Symbol other : holder.tsym.members().getSymbolsByName(inherited.name)) {
                if (other instanceof MethodSymbol method && meet(method, inherited, tree.sym)) {
                    checkSameForms(tree, method, inherited);
                }
            }
        }
    }

    /** {@return whether one method overrides the other in {@code where}, and did not already in its own class} */
    private boolean meet(MethodSymbol method, MethodSymbol inherited, ClassSymbol where) {
        boolean unrelated = inherited.owner.isInterface()
                && !method.owner.isSubClass(inherited.owner, types)
                && !inherited.owner.isSubClass(method.owner, types);
        return (method.owner == where || unrelated)
                && ((method.flags() | inherited.flags()) & (Flags.SYNTHETIC | Flags.PRIVATE | Flags.STATIC)) == 0
                && inherited.isInheritedIn(where, types)
                && types.isSubSignature(types.memberType(where.type, method), types.memberType(where.type, inherited));
    }

    private void checkSameForms(JCClassDecl tree, MethodSymbol method, MethodSymbol inherited) {
        Signature own = forms.declared(method);
        Signature other = forms.declared(inherited);
        List<Type> ownTypes = method.type.getParameterTypes().prepend(method.getReturnType());
        List<Type> otherTypes = inherited.type.getParameterTypes().prepend(inherited.getReturnType());
        for (int index = -1; ownTypes.nonEmpty(); index++, ownTypes = ownTypes.tail, otherTypes = otherTypes.tail) {
            boolean plain = index < 0 ? other.plainResult() : other.isPlain(index);
            if (plain != (index < 0 ? own.plainResult() : own.isPlain(index))
                    && forms.isValueType(ownTypes.head) && forms.isValueType(otherTypes.head)) {
                problems.error(TreeInfo.diagnosticPositionFor(method, tree),
                        "%s in %s cannot override %1$s in %s, whose %s is `%s%s`; write the same here",
                        method.name, method.owner.name, inherited.owner.name,
                        index < 0 ? "result" : "parameter " + (index + 1),
                        plain ? "" : "@Boxed ", ownTypes.head.tsym.name);
            }
        }
    }

    @Override
    public void visitTypeParameter(JCTypeParameter tree) {
        for (JCExpression bound : tree.bounds) {
            if (forms.isValueType(bound.type)) {
                problems.error(bound, "a type variable cannot be bounded by value class %s; use %1$s itself, "
                        + "or an interface as the bound", bound.type.tsym.name);
            }
        }
        super.visitTypeParameter(tree);
    }

    @Override
    public void visitVarDef(JCVariableDecl tree) {
        checkArray(tree, hasBoxed(tree.mods.annotations), tree.sym.type);
        super.visitVarDef(tree);
    }

    @Override
    public void visitMethodDef(JCMethodDecl tree) {
        checkArray(tree, hasBoxed(tree.mods.annotations), tree.sym.getReturnType());
        super.visitMethodDef(tree);
    }

    @Override
    public void visitTypeArray(JCArrayTypeTree tree) {
        checkArray(tree, isWrittenBoxed(tree.elemtype), tree.type);
        super.visitTypeArray(tree);
    }

    @Override
    public void visitNewArray(JCNewArray tree) {
        if (tree.elemtype != null) {
            checkArray(tree, hasBoxed(tree.annotations) || isWrittenBoxed(tree.elemtype), tree.type);
        }
        super.visitNewArray(tree);
    }

    private void checkArray(JCTree tree, boolean boxed, Type type) {
        if (boxed && types.isArray(type) && forms.isValueType(types.elemtypeOrType(innermostArray(type)))) {
            problems.error(tree, "an array of `@Boxed` values is not allowed; use an Object[] or a List, "
                    + "or remove `@Boxed`");
        }
    }

    private Type innermostArray(Type array) {
        return types.isArray(types.elemtype(array)) ? innermostArray(types.elemtype(array)) : array;
    }

    @Override
    public void visitApply(JCMethodInvocation tree) {
        Symbol method = TreeInfo.symbol(tree.meth);
        checkOneTarget(tree.args, method, () -> tree.meth instanceof JCFieldAccess access
                ? types.skipTypeVars(access.selected.type, true)
                : enclosing.stream().filter(type -> method.isMemberOf(type, types)).map(type -> type.type)
                        .findFirst().orElse(method.owner.type));
        super.visitApply(tree);
    }

    @Override
    public void visitNewClass(JCNewClass tree) {
        checkOneTarget(tree.args, tree.constructor, () -> tree.type);
        super.visitNewClass(tree);
    }

    /** The class of a {@code __MakeValue} argument must not depend on the other arguments. */
    private void checkOneTarget(List<JCExpression> arguments, Symbol chosen, Supplier<Type> receiver) {
        int index = 0;
        for (JCExpression argument : arguments) {
            for (JCExpression arm : Arms.of(argument)) {
                if (arm instanceof MakeValue) {
                    Type site = chosen.isConstructor() ? chosen.owner.type : receiver.get();
                    Set<String> expected = expectedValueClasses(site, chosen, index, arguments.size());
                    if (expected.size() > 1) {
                        problems.error(arm, "%s is ambiguous here: the candidates expect %s; write `new` and the class",
                                MakeValue.KEYWORD, String.join(" or ", expected));
                    }
                }
            }
            index++;
        }
    }

    private Set<String> expectedValueClasses(Type site, Symbol chosen, int index, int arity) {
        Set<String> expected = new TreeSet<>();
        for (Symbol candidate : types.membersClosure(site, false).getSymbolsByName(chosen.name)) {
            if (candidate instanceof MethodSymbol method && isVisible(method, site)) {
                List<Type> parameters = types.memberType(site, method).getParameterTypes();
                int fixed = parameters.size() - (method.isVarArgs() ? 1 : 0);
                if (method.isVarArgs() ? arity >= fixed : arity == fixed) {
                    Type parameter = index < fixed ? parameters.get(index) : types.elemtype(parameters.last());
                    if (forms.isValueType(parameter)) {
                        expected.add(parameter.tsym.toString());
                    }
                }
            }
        }
        return expected;
    }

    private boolean isVisible(MethodSymbol method, Type site) {
        ClassSymbol caller = enclosing.getLast();
        return (!method.isConstructor() || method.owner == site.tsym)
                && (method.isPrivate() ? method.outermostClass() == caller
                        : (method.flags() & Flags.AccessFlags) != 0 || method.packge() == caller.packge());
    }
}
