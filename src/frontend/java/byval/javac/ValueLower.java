package byval.javac;

import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.comp.AttrContext;
import com.sun.tools.javac.comp.Env;
import com.sun.tools.javac.comp.LambdaToMethod;
import com.sun.tools.javac.comp.Lower;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;
import java.util.HashMap;
import java.util.Map;

/** Runs the passes that need lowered trees, in which javac's own desugaring has become plain assignments and calls. */
final class ValueLower extends Lower {
    private static final String DROPS_UNUSED_OUTER = "optimizeOuterThis";

    private final Context context;
    private final Compilation compilation;
    private final boolean dropsUnusedOuter;
    private final LambdaSignatures lambdas;
    private final Map<ClassSymbol, JCClassDecl> unfinished = new HashMap<>();

    ValueLower(Context context, Compilation compilation) {
        super(context);
        this.context = context;
        this.compilation = compilation;
        dropsUnusedOuter = (Boolean) Internals.get(this, DROPS_UNUSED_OUTER);
        lambdas = new LambdaSignatures(compilation);
    }

    /** A member value records what contains it even if it never looks, since {@code ==} does (D8). */
    @Override
    public void visitClassDef(JCClassDecl tree) {
        Object enclosing = Internals.get(this, DROPS_UNUSED_OUTER);
        boolean isMemberValue = tree.sym.owner.kind == Kind.TYP && compilation.forms().isValueClass(tree.sym);
        Internals.set(this, DROPS_UNUSED_OUTER, dropsUnusedOuter && !isMemberValue);
        super.visitClassDef(tree);
        Internals.set(this, DROPS_UNUSED_OUTER, enclosing);
    }

    @Override
    public List<JCTree> translateTopLevelClass(Env<AttrContext> env, JCTree topLevel, TreeMaker make) {
        ListBuffer<JCClassDecl> classes = new ListBuffer<>();
        for (JCTree tree : super.translateTopLevelClass(env, topLevel, make)) {
            JCClassDecl lowered = (JCClassDecl) tree;
            classes.add(lowered);
            Accessors.assignSignatures(lowered, compilation);
            if (compilation.forms().isValueClass(lowered.sym)) {
                new ValueMembers(compilation, lowered).write();
                classes.add(new Companion(compilation, lowered).write());
            }
        }
        for (JCClassDecl lowered : classes) {
            new Conversions(compilation, lambdas).translate(lowered);
            unfinished.put(lowered.sym, lowered);
        }
        if (lambdas.arePending()) {
            // Without debug information javac merges lambdas that look alike, though their forms may differ.
            Internals.set(LambdaToMethod.instance(context), "deduplicateLambdas", false);
        }
        return List.convert(JCTree.class, classes.toList());
    }

    /**
     * Runs the last pass on a class whose lambdas have become methods.
     *
     * @return whether the class calls a marker
     */
    boolean finish(ClassSymbol symbol) {
        JCClassDecl lowered = unfinished.remove(symbol);
        lambdas.assignTo(lowered);
        FlatLoads loads = new FlatLoads(compilation);
        loads.translate(lowered);
        return loads.callsMarker();
    }
}
