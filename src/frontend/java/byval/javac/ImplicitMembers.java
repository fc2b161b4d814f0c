package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAnnotatedType;
import com.sun.tools.javac.tree.JCTree.JCBlock;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCModifiers;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;
import com.sun.tools.javac.util.Name;
import com.sun.tools.javac.util.Names;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Gives value classes the methods of rules E3 to E5, and keeps their fields from being constants (D2). It waits for
 * annotation processors, which must see a class as it was written, and may declare those methods themselves.
 */
final class ImplicitMembers extends TreeScanner {
    private final Problems problems;
    private final Names names;
    private final TreeMaker make;

    ImplicitMembers(Compilation compilation) {
        problems = compilation.problems();
        names = compilation.names();
        make = compilation.trees().make;
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        super.visitClassDef(tree);
        if (ValueSyntax.isValueClass(tree)) {
            moveConstantInitializers(tree);
            addImplicitMethods(tree);
        }
    }

    /** An initializer that might be a constant moves to a block, or javac would inline it even in the default value. */
    private void moveConstantInitializers(JCClassDecl tree) {
        ListBuffer<JCTree> members = new ListBuffer<>();
        for (JCTree member : tree.defs) {
            members.add(member);
            if (member instanceof JCVariableDecl field && mayBeInstanceConstant(field)) {
                make.at(field.pos);
                JCStatement assignment = make.Exec(make.Assign(make.Ident(field.name), field.init));
                members.add(make.Block(0, List.of(assignment)));
                field.init = null;
            }
        }
        tree.defs = members.toList();
    }

    private static boolean mayBeInstanceConstant(JCVariableDecl field) {
        if (field.init == null || (field.mods.flags & Flags.STATIC) != 0) {
            return false;
        }
        JCTree type = TreeInfo.typeIn(field.vartype);
        return type.hasTag(Tag.TYPEIDENT) || isNamed(type, "String");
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
        if (!declaresClone(tree, names)) {
            JCExpression self = tree.typarams.isEmpty()
                    ? make.Ident(tree.name)
                    : make.TypeApply(make.Ident(tree.name), tree.typarams.map(variable -> make.Ident(variable.name)));
            addImplicit(tree, self, names.clone, List.nil());
        }
    }

    static boolean declaresClone(JCClassDecl tree, Names names) {
        return declared(tree, names.clone, null).isPresent();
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
