package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Scope.WriteableScope;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;

/**
 * Stands in for the {@code clone()} of rule E5 during one round of annotation processing. A processor must not find it
 * among the members, yet may ask javac for the types in code that calls it.
 */
final class UnlistedClone extends TreeScanner {
    private final Trees trees;

    UnlistedClone(Compilation compilation) {
        trees = compilation.trees();
    }

    @Override
    public void visitClassDef(JCClassDecl tree) {
        super.visitClassDef(tree);
        ClassSymbol value = tree.sym;
        if (value != null && ValueSyntax.isValueClass(tree) && !ImplicitMembers.declaresClone(tree, trees.names)) {
            // Resolution also searches the scope around that of the members, but `Elements` does not list it.
            WriteableScope around = WriteableScope.create(value);
            around.enter(trees.method(value, Flags.PUBLIC, "clone", value.type, List.nil()));
            WriteableScope members = around.dupUnshared();
            List.from(value.members_field.getSymbols()).reverse().forEach(members::enter);
            value.members_field = members;
        }
    }
}
