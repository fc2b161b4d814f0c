package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAnnotatedType;
import com.sun.tools.javac.tree.JCTree.JCAnnotation;
import com.sun.tools.javac.tree.JCTree.JCBlock;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCImport;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCModifiers;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.tree.TreeTranslator;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Name;
import com.sun.tools.javac.util.Names;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Turns freshly parsed value classes into Java that javac can check: final classes with final fields, which declare
 * the methods of rules E3 to E5. It reports the errors that need no types (D3, D4, D9).
 */
final class ValueSyntax extends TreeTranslator {
    private final Compilation compilation;
    private final Problems problems;
    private final Names names;
    private final TreeMaker make;
    private final Keywords keywords;
    private final JCCompilationUnit unit;

    ValueSyntax(Compilation compilation, Keywords keywords, JCCompilationUnit unit) {
        this.compilation = compilation;
        this.keywords = keywords;
        this.unit = unit;
        problems = compilation.problems();
        names = compilation.names();
        make = compilation.trees().make;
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
        if (keywords.isStandIn(annotation)) {
            problems.error(annotation, "only a class or a record can be `_ByValue`; mark the declaration of the type");
        }
        result = annotation;
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        boolean marked = tree.mods.annotations.stream().anyMatch(this::isByValue);
        tree.mods.annotations =
                tree.mods.annotations.stream().filter(each -> !keywords.isStandIn(each)).collect(List.collector());
        super.visitClassDef(tree);
        if (marked && canBeValue(tree)) {
            tree.mods.flags |= Flags.FINAL | Forms.VALUE_CLASS;
            tree.defs = tree.defs.stream().flatMap(this::member).collect(List.collector());
            addImplicitMethods(tree);
        }
    }

    /** Names are not resolved yet, so the annotation is known by its spelling and the file's imports. */
    private boolean isByValue(JCAnnotation annotation) {
        String name = annotation.annotationType.toString();
        return keywords.isStandIn(annotation)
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

    private Stream<JCTree> member(JCTree member) {
        if (member instanceof JCMethodDecl method && (method.mods.flags & Flags.STATIC) == 0) {
            if ((method.mods.flags & Flags.SYNCHRONIZED) != 0) {
                problems.error(method, "a value has no monitor, so its methods cannot be synchronized; "
                        + "synchronize on an object that it holds");
            } else if (method.name == names.finalize && method.params.isEmpty()) {
                problems.error(method, "a value has no lifetime, so it cannot have finalize(); "
                        + "use a Cleaner on an object that it holds");
            }
        } else if (member instanceof JCVariableDecl field && (field.mods.flags & Flags.STATIC) == 0) {
            return finalField(field);
        }
        return Stream.of(member);
    }

    /** An initializer that might be a constant moves to a block, or javac would inline it even in the default value. */
    private Stream<JCTree> finalField(JCVariableDecl field) {
        if ((field.mods.flags & Flags.VOLATILE) != 0) {
            problems.error(field, "the fields of a value class are final and cannot be volatile; "
                    + "make the variable that holds the value volatile");
        } else {
            field.mods.flags |= Flags.FINAL;
        }
        JCTree type = TreeInfo.typeIn(field.vartype);
        if (field.init == null || !type.hasTag(Tag.TYPEIDENT) && !isNamed(type, "String")) {
            return Stream.of(field);
        }
        make.at(field.pos);
        JCStatement assignment = make.Exec(make.Assign(make.Ident(field.name), field.init));
        field.init = null;
        return Stream.of(field, make.Block(0, List.of(assignment)));
    }

    private void addImplicitMethods(JCClassDecl tree) {
        make.at(tree.pos);
        Optional<JCMethodDecl> equalsObject = declared(tree, names.equals, "Object");
        Optional<JCMethodDecl> equals = equalsObject.or(() -> declared(tree, names.equals, tree.name.toString()));
        if (declared(tree, names.hashCode, null).isEmpty()) {
            equals.ifPresent(method -> problems.warning(method,
                    "value class %s declares equals but not hashCode; declare it, so that equal values hash alike",
                    tree.name));
            addImplicit(tree, make.TypeIdent(TypeTag.INT), names.hashCode, List.nil());
        }
        if (equalsObject.isEmpty()) {
            JCVariableDecl other =
                    make.VarDef(make.Modifiers(Flags.PARAMETER), names.fromString("other"), javaLang("Object"), null);
            addImplicit(tree, make.TypeIdent(TypeTag.BOOLEAN), names.equals, List.of(other));
        }
        if (declared(tree, names.toString, null).isEmpty()) {
            addImplicit(tree, javaLang("String"), names.toString, List.nil());
        }
        if (declared(tree, names.clone, null).isEmpty()) {
            JCExpression self = tree.typarams.isEmpty()
                    ? make.Ident(tree.name)
                    : make.TypeApply(make.Ident(tree.name), tree.typarams.map(variable -> make.Ident(variable.name)));
            addImplicit(tree, self, names.clone, List.nil());
        }
    }

    /** The body is a placeholder until the types of the fields are known; {@link ValueMembers} writes the real one. */
    private void addImplicit(JCClassDecl tree, JCExpression result, Name name, List<JCVariableDecl> parameters) {
        JCBlock body = make.Block(0, List.of(make.Throw(make.Literal(TypeTag.BOT, null))));
        JCModifiers modifiers = make.Modifiers(Flags.PUBLIC | Flags.GENERATED_MEMBER);
        tree.defs = tree.defs.append(
                make.MethodDef(modifiers, name, result, List.nil(), parameters, List.nil(), body, null));
    }

    /** {@return the method whose one parameter has the named type, or that has no parameters if that is null} */
    private static Optional<JCMethodDecl> declared(JCClassDecl tree, Name name, String parameterType) {
        return tree.defs.stream()
                .flatMap(member -> member instanceof JCMethodDecl method ? Stream.of(method) : Stream.empty())
                .filter(method -> method.name == name && (parameterType == null
                        ? method.params.isEmpty()
                        : method.params.size() == 1 && isNamed(method.params.head.vartype, parameterType)))
                .findFirst();
    }

    private static boolean isNamed(JCTree type, String simpleName) {
        Name name = type instanceof JCAnnotatedType annotated ? TreeInfo.name(annotated.underlyingType)
                : TreeInfo.name(type);
        return name != null && name.contentEquals(simpleName);
    }

    private JCExpression javaLang(String name) {
        JCExpression javaLang = make.Select(make.Ident(names.fromString("java")), names.fromString("lang"));
        return make.Select(javaLang, names.fromString(name));
    }
}
