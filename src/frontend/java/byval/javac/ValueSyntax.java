package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAnnotation;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCImport;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeTranslator;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Names;
import java.util.function.Predicate;

/**
 * Marks value classes, makes them and their fields final, and reports the errors that need no types (D3, D4, D9). It
 * runs after the parser, and again after annotation processors, for what they have added.
 */
final class ValueSyntax extends TreeTranslator {
    private final Compilation compilation;
    private final Problems problems;
    private final Predicate<JCAnnotation> isKeyword;
    private final JCCompilationUnit unit;

    ValueSyntax(Compilation compilation, Predicate<JCAnnotation> isKeyword, JCCompilationUnit unit) {
        this.compilation = compilation;
        this.isKeyword = isKeyword;
        this.unit = unit;
        problems = compilation.problems();
    }

    static boolean isValueClass(JCClassDecl tree) {
        return (tree.mods.flags & Forms.VALUE_CLASS) != 0;
    }

    void translateClasses() {
        unit.defs.stream().filter(tree -> tree.hasTag(Tag.CLASSDEF)).forEach(this::translate);
    }

    @Override
    public void visitApply(JCMethodInvocation call) {
        super.visitApply(call);
        if (call.meth instanceof JCIdent callee && callee.name.contentEquals(MakeValue.KEYWORD)) {
            result = new MakeValue(compilation, callee, call.args);
        }
    }

    @Override
    public void visitAnnotation(JCAnnotation annotation) {
        if (isKeyword.test(annotation)) {
            problems.error(annotation, "only a class or a record can be `_ByValue`; mark the declaration of the type");
        }
        result = annotation;
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        boolean marked = isValueClass(tree) || tree.mods.annotations.stream().anyMatch(this::isByValue);
        tree.mods.annotations = tree.mods.annotations.stream().filter(isKeyword.negate()).collect(List.collector());
        super.visitClassDef(tree);
        if (marked && canBeValue(tree)) {
            tree.mods.flags |= Flags.FINAL | Forms.VALUE_CLASS;
            tree.defs.forEach(this::declareMember);
        }
    }

    /** Names are not resolved yet, so the annotation is known by its spelling and the file's imports. */
    private boolean isByValue(JCAnnotation annotation) {
        String name = annotation.annotationType.toString();
        return isKeyword.test(annotation)
                || name.equals(Annotations.BY_VALUE)
                || name.equals("ByValue") && (imports(Annotations.BY_VALUE) || imports("byval.*"));
    }

    private boolean imports(String name) {
        return unit.defs.stream().anyMatch(tree -> tree instanceof JCImport i && i.qualid.toString().equals(name));
    }

    private boolean canBeValue(JCClassDecl tree) {
        long flags = tree.mods.flags;
        String fault = (flags & Flags.ANNOTATION) != 0 ? "an annotation type cannot be a value class; remove the mark"
                : (flags & Flags.INTERFACE) != 0 ? "an interface cannot be a value class; mark its implementations"
                : (flags & Flags.ENUM) != 0 ? "an enum cannot be a value class; remove the mark, or use a record"
                : (flags & Flags.ABSTRACT) != 0 ? "a value class cannot be abstract; use an interface instead"
                : (flags & (Flags.SEALED | Flags.NON_SEALED)) != 0
                        ? "a value class is final, so it is neither sealed nor non-sealed; remove that modifier"
                : null;
        if (fault != null) {
            problems.error(tree, fault);
        } else if (tree.extending != null) {
            problems.error(tree.extending,
                    "value class %s cannot extend a class; implement an interface, or hold the %s in a field",
                    tree.name, tree.extending);
        }
        return fault == null;
    }

    private void declareMember(JCTree member) {
        if (member instanceof JCMethodDecl method && (method.mods.flags & Flags.STATIC) == 0) {
            if ((method.mods.flags & Flags.SYNCHRONIZED) != 0) {
                problems.error(method, "a value has no monitor, so its methods cannot be synchronized; "
                        + "synchronize on an object that it holds");
            } else if (method.name == compilation.names().finalize && method.params.isEmpty()) {
                problems.error(method, "a value has no lifetime, so it cannot have finalize(); "
                        + "use a Cleaner on an object that it holds");
            }
        } else if (member instanceof JCVariableDecl field && (field.mods.flags & Flags.STATIC) == 0) {
            if ((field.mods.flags & Flags.VOLATILE) != 0) {
                problems.error(field, "the fields of a value class are final and cannot be volatile; "
                        + "make the variable that holds the value volatile");
            } else {
                field.mods.flags |= Flags.FINAL;
            }
        }
    }
}
