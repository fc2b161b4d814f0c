package byval.javac;

import com.sun.tools.javac.comp.Attr;
import com.sun.tools.javac.main.JavaCompiler;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.util.Context;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Leaves each source as it was written while annotation processors run, and completes it when they are done. */
final class Processing {
    private final JavaCompiler compiler;
    private final Attr attr;
    private final Compilation compilation;
    private final GeneratedCode generated;
    private final Set<JCCompilationUnit> exposed = new HashSet<>();
    private final Set<JCCompilationUnit> completed = new HashSet<>();

    /** The sources whose forms may depend on generated code, and those among them that hold some. */
    private final List<JCCompilationUnit> unsettled = new ArrayList<>();
    private final List<JCCompilationUnit> edited = new ArrayList<>();

    /** All that javac parses between a round and the next entering of classes is that round's output. */
    private boolean betweenRounds;

    Processing(Context context, Compilation compilation) {
        compiler = JavaCompiler.instance(context);
        attr = Attr.instance(context);
        this.compilation = compilation;
        generated = compilation.generated();
    }

    void parsed(JCCompilationUnit unit) {
        if (betweenRounds || isRoundToCome()) {
            exposed.add(unit);
            if (!betweenRounds || GeneratedCode.knowsValues(unit)) {
                generated.takeAsWritten(unit);
            }
        }
    }

    void roundFinished() {
        betweenRounds = true;
    }

    /** javac enters every source before each round, and once more after the last. */
    void entering(JCCompilationUnit unit) {
        betweenRounds = false;
        if (isRoundToCome() || !completed.add(unit)) {
            return;
        }
        compilation.problems().inFile(unit.sourcefile, () -> {
            if (exposed.remove(unit)) {
                new ValueSyntax(compilation, annotation -> false, unit).translateClasses();
                unsettled.add(unit);
                if (generated.findIn(unit)) {
                    edited.add(unit);
                }
            }
            new ImplicitMembers(compilation).scan(unit);
        });
    }

    void entered(JCCompilationUnit unit) {
        if (isRoundToCome()) {
            new UnlistedClone(compilation).scan(unit);
        }
    }

    /** No event tells the last round from the others, but javac holds its diagnostics back until that one ends. */
    private boolean isRoundToCome() {
        return Internals.get(compiler, "deferredDiagnosticHandler") != null;
    }

    /** Any class may call generated code, so all of that gets its types and forms before the first is rewritten. */
    void settleForms() {
        // Attribution may enter further sources.
        for (int i = 0; i < edited.size(); i++) {
            for (JCTree tree : edited.get(i).defs) {
                if (tree instanceof JCClassDecl declaration && declaration.sym != null) {
                    attr.attribClass(declaration, declaration.sym);
                }
            }
        }
        if (!edited.isEmpty() && !compilation.problems().javacFoundErrors()) {
            new GeneratedForms(compilation).infer(edited, unsettled);
        }
        edited.clear();
        unsettled.clear();
    }
}
