package byval.javac;

import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAssert;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCBinary;
import com.sun.tools.javac.tree.JCTree.JCBlock;
import com.sun.tools.javac.tree.JCTree.JCBreak;
import com.sun.tools.javac.tree.JCTree.JCCase;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCConditional;
import com.sun.tools.javac.tree.JCTree.JCContinue;
import com.sun.tools.javac.tree.JCTree.JCDoWhileLoop;
import com.sun.tools.javac.tree.JCTree.JCEnhancedForLoop;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCForLoop;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCIf;
import com.sun.tools.javac.tree.JCTree.JCLabeledStatement;
import com.sun.tools.javac.tree.JCTree.JCLambda;
import com.sun.tools.javac.tree.JCTree.JCMemberReference;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCReturn;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCSwitch;
import com.sun.tools.javac.tree.JCTree.JCSwitchExpression;
import com.sun.tools.javac.tree.JCTree.JCThrow;
import com.sun.tools.javac.tree.JCTree.JCTry;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.JCWhileLoop;
import com.sun.tools.javac.tree.JCTree.JCYield;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Name;
import com.sun.tools.javac.util.Names;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Rule D10: until every field is assigned, a value's constructor uses {@code this} only to assign fields and to read
 * assigned ones. It follows the paths of each constructor with the set of fields that may still be unassigned.
 */
final class ConstructorCheck extends TreeScanner {
    private final Problems problems;
    private final Types types;
    private final Names names;
    private final JCClassDecl valueClass;
    private final Set<Symbol> fields = new LinkedHashSet<>();

    /** Empty in code that no path reaches. */
    private Set<Symbol> unassigned;

    /** What is unassigned at the jumps that leave each statement. */
    private final Map<JCTree, Set<Symbol>> exits = new HashMap<>();

    private boolean inCompactConstructor;
    private boolean inLambda;
    private boolean inInitializer;

    ConstructorCheck(Compilation compilation, JCClassDecl valueClass) {
        this.valueClass = valueClass;
        problems = compilation.problems();
        types = compilation.types();
        names = compilation.names();
    }

    void check() {
        for (JCTree member : valueClass.defs) {
            if (member instanceof JCVariableDecl field && !field.sym.isStatic()) {
                fields.add(field.sym);
            }
        }
        for (JCTree member : valueClass.defs) {
            if (member instanceof JCMethodDecl constructor && TreeInfo.isConstructor(constructor)) {
                unassigned = new HashSet<>(fields);
                inCompactConstructor = TreeInfo.isCompactConstructor(constructor);
                scan(constructor.body);
            }
        }
    }

    private void useThis(JCTree use) {
        fields.stream().filter(unassigned::contains).findFirst().ifPresent(field -> {
            String advice = inCompactConstructor ? "a compact constructor assigns them last, so use its parameters"
                    : inLambda ? "let the lambda capture a local variable, or assign " + field.name + " first"
                    : "assign " + field.name + " first";
            problems.error(use, "a value cannot use `this` before all its fields are assigned; %s", advice);
        });
    }

    private void readField(JCTree use, Symbol field) {
        if (inLambda || unassigned.contains(field)) {
            useThis(use);
        }
    }

    private boolean isThis(JCTree tree) {
        return switch (TreeInfo.skipParens(tree)) {
            case JCIdent name -> name.name == names._this || name.name == names._super;
            case JCFieldAccess access -> access.name == names._this && access.selected.type.tsym == valueClass.sym
                    || access.name == names._super && valueClass.sym.isSubClass(access.selected.type.tsym, types);
            default -> false;
        };
    }

    /** {@return the field of the value under construction that the expression names, or null} */
    private Symbol ownField(JCExpression expression) {
        JCExpression name = TreeInfo.skipParens(expression);
        boolean ofThis = name instanceof JCIdent || name instanceof JCFieldAccess access && isThis(access.selected);
        return ofThis && fields.contains(TreeInfo.symbol(name)) ? TreeInfo.symbol(name) : null;
    }

    @Override
    public void visitIdent(JCIdent tree) {
        Symbol symbol = tree.sym;
        boolean isInstanceMember = (symbol.kind == Kind.MTH || symbol.kind == Kind.VAR)
                && symbol.owner.kind == Kind.TYP
                && !symbol.isStatic();
        if (ownField(tree) != null) {
            readField(tree, symbol);
        } else if (isThis(tree) || isInstanceMember && symbol.isMemberOf(valueClass.sym, types)) {
            useThis(tree);
        } else if (isInstanceMember) {
            useEnclosingInstance(tree);
        }
    }

    @Override
    public void visitSelect(JCFieldAccess tree) {
        if (ownField(tree) != null) {
            readField(tree, tree.sym);
        } else if (isThis(tree)) {
            useThis(tree);
        } else if (tree.name == names._this || tree.name == names._super) {
            useEnclosingInstance(tree);
        } else {
            super.visitSelect(tree);
        }
    }

    /** An initializer reaches it through a hidden field, so a lambda there has to capture {@code this}. */
    private void useEnclosingInstance(JCTree use) {
        if (inLambda && inInitializer) {
            useThis(use);
        }
    }

    @Override
    public void visitAssign(JCAssign tree) {
        Symbol field = ownField(tree.lhs);
        scan(field == null ? tree.lhs : null);
        scan(tree.rhs);
        unassigned.remove(field);
    }

    @Override
    public void visitApply(JCMethodInvocation tree) {
        Name name = TreeInfo.name(tree.meth);
        scan(name == names._this || name == names._super ? null : tree.meth);
        scan(tree.args);
        if (name == names._this) {
            unassigned.clear();
        } else if (name == names._super) {
            runInitializers();
        }
    }

    private void runInitializers() {
        inInitializer = true;
        for (JCTree member : valueClass.defs) {
            if (member instanceof JCBlock block && !block.isStatic()) {
                scan(block);
            } else if (member instanceof JCVariableDecl field && !field.sym.isStatic() && field.init != null) {
                scan(field.init);
                unassigned.remove(field.sym);
            }
        }
        inInitializer = false;
    }

    @Override
    public void visitNewClass(JCNewClass tree) {
        scan(tree.encl);
        scan(tree.args);
        if (tree.encl == null || tree.def != null) {
            instantiate(tree, tree.constructor.owner);
        }
    }

    @Override
    public void visitReference(JCMemberReference tree) {
        scan(tree.expr);
        if (tree.sym.isConstructor() && tree.kind != JCMemberReference.ReferenceKind.ARRAY_CTOR) {
            instantiate(tree, tree.sym.owner);
        }
    }

    private void instantiate(JCTree creation, Symbol type) {
        if (type.hasOuterInstance() && type.owner.enclClass() == valueClass.sym) {
            useThis(creation);
        }
    }

    /** A class gets {@code this} only when it is instantiated. */
    @Override
    public void visitClassDef(JCClassDecl tree) {}

    @Override
    public void visitLambda(JCLambda tree) {
        boolean enclosing = inLambda;
        inLambda = true;
        branch(tree.body);
        inLambda = enclosing;
    }

    /** {@return what is unassigned after a tree that may be skipped, leaving the current state as it is} */
    private Set<Symbol> branch(JCTree tree) {
        Set<Symbol> before = unassigned;
        unassigned = new HashSet<>(before);
        scan(tree);
        Set<Symbol> after = unassigned;
        unassigned = before;
        return after;
    }

    private void choose(JCExpression condition, JCTree then, JCTree otherwise) {
        scan(condition);
        Set<Symbol> afterThen = condition.type.isFalse() ? Set.of() : branch(then);
        if (condition.type.isTrue()) {
            unassigned.clear();
        }
        scan(otherwise);
        unassigned.addAll(afterThen);
    }

    @Override
    public void visitIf(JCIf tree) {
        choose(tree.cond, tree.thenpart, tree.elsepart);
    }

    @Override
    public void visitConditional(JCConditional tree) {
        choose(tree.cond, tree.truepart, tree.falsepart);
    }

    @Override
    public void visitBinary(JCBinary tree) {
        scan(tree.lhs);
        if (tree.hasTag(Tag.AND) || tree.hasTag(Tag.OR)) {
            branch(tree.rhs);
        } else {
            scan(tree.rhs);
        }
    }

    @Override
    public void visitAssert(JCAssert tree) {
        branch(tree.cond);
        branch(tree.detail);
    }

    // A final field is never assigned on a path that goes round a loop, so one pass over a loop is enough.

    @Override
    public void visitWhileLoop(JCWhileLoop tree) {
        loop(tree, tree.cond, tree.body, List.nil());
    }

    @Override
    public void visitForLoop(JCForLoop tree) {
        scan(tree.init);
        loop(tree, tree.cond, tree.body, tree.step);
    }

    @Override
    public void visitForeachLoop(JCEnhancedForLoop tree) {
        scan(tree.expr);
        branch(tree.body);
    }

    @Override
    public void visitDoLoop(JCDoWhileLoop tree) {
        scan(tree.body);
        unassigned.addAll(exits.getOrDefault(tree.body, Set.of()));
        loop(tree, tree.cond, null, List.nil());
    }

    private void loop(JCTree loop, JCExpression condition, JCStatement body, List<? extends JCTree> steps) {
        scan(condition);
        branch(body);
        steps.forEach(this::branch);
        if (condition == null || condition.type.isTrue()) {
            unassigned.clear();
        }
        join(loop);
    }

    @Override
    public void visitLabelled(JCLabeledStatement tree) {
        scan(tree.body);
        join(tree);
    }

    @Override
    public void visitSwitch(JCSwitch tree) {
        select(tree, tree.selector, tree.cases, tree.isExhaustive);
    }

    @Override
    public void visitSwitchExpression(JCSwitchExpression tree) {
        select(tree, tree.selector, tree.cases, true);
    }

    private void select(JCTree choice, JCExpression selector, List<JCCase> cases, boolean exhaustive) {
        scan(selector);
        Set<Symbol> entry = Set.copyOf(unassigned);
        for (JCCase each : cases) {
            unassigned.addAll(entry);
            scan(each);
            if (each.caseKind == JCCase.RULE) {
                jump(choice);
            }
        }
        unassigned.addAll(exhaustive ? Set.of() : entry);
        join(choice);
    }

    @Override
    public void visitTry(JCTry tree) {
        Set<Symbol> entry = Set.copyOf(unassigned);
        scan(tree.resources);
        scan(tree.body);
        Set<Symbol> exit = unassigned;
        unassigned = new HashSet<>(entry);
        tree.catchers.forEach(catcher -> exit.addAll(branch(catcher.body)));
        scan(tree.finalizer);
        unassigned.retainAll(exit);
    }

    @Override
    public void visitBreak(JCBreak tree) {
        jump(tree.target);
    }

    @Override
    public void visitContinue(JCContinue tree) {
        jump(tree.target instanceof JCDoWhileLoop loop ? loop.body : null);
    }

    @Override
    public void visitYield(JCYield tree) {
        scan(tree.value);
        jump(tree.target);
    }

    @Override
    public void visitReturn(JCReturn tree) {
        scan(tree.expr);
        unassigned.clear();
    }

    @Override
    public void visitThrow(JCThrow tree) {
        scan(tree.expr);
        unassigned.clear();
    }

    private void jump(JCTree target) {
        exits.computeIfAbsent(target, unused -> new HashSet<>()).addAll(unassigned);
        unassigned.clear();
    }

    private void join(JCTree target) {
        unassigned.addAll(Objects.requireNonNullElse(exits.remove(target), Set.of()));
    }
}
