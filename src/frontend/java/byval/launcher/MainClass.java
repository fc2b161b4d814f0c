package byval.launcher;

import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.Names;
import java.util.List;
import java.util.Optional;

/** Picks the class that {@code java File.java} would run: the file's first, or else the one with the file's name. */
final class MainClass {
    private final Context context;
    private List<JCClassDecl> candidates = List.of();

    MainClass(Context context) {
        this.context = context;
    }

    void launch(JCCompilationUnit unit) {
        candidates = unit.defs.stream().filter(JCClassDecl.class::isInstance).map(JCClassDecl.class::cast).toList();
    }

    /** {@return the class's binary name, once the file is compiled} */
    Optional<String> find(String fileStem) {
        return candidates.stream()
                .filter(tree -> tree == candidates.getFirst() || tree.sym.name.contentEquals(fileStem))
                .filter(tree -> hasMain(tree.sym))
                .map(tree -> tree.sym.flatname.toString())
                .findFirst();
    }

    private boolean hasMain(ClassSymbol type) {
        Types types = Types.instance(context);
        Type strings = types.makeArrayType(Symtab.instance(context).stringType);
        return types.membersClosure(type.type, false).findFirst(Names.instance(context).main, member ->
                member instanceof MethodSymbol method
                        && !method.isPrivate()
                        && method.getReturnType().hasTag(TypeTag.VOID)
                        && (method.params().isEmpty()
                                || method.params().size() == 1 && types.isSameType(method.params().head.type, strings)))
                != null;
    }
}
