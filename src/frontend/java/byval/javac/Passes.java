package byval.javac;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import com.sun.tools.javac.api.BasicJavacTask;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.comp.Lower;
import com.sun.tools.javac.jvm.Gen;
import com.sun.tools.javac.main.JavaCompiler;
import com.sun.tools.javac.parser.ParserFactory;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.util.Context;

/** Hooks the passes into javac, and runs each when its phase comes. */
final class Passes implements TaskListener {
    private final JavaCompiler compiler;
    private final Compilation compilation;
    private final Annotations annotations;
    private final ValueAttributes attributes;
    private final Processing processing;
    private final ValueLower lower;

    static void install(JavacTask task) {
        task.addTaskListener(new Passes(((BasicJavacTask) task).getContext()));
    }

    private Passes(Context context) {
        compiler = JavaCompiler.instance(context);
        Forms forms = new Forms(context);
        Problems problems = new Problems(context, forms);
        Trees trees = new Trees(context);
        compilation = new Compilation(forms, problems, trees, new Markers(trees, forms), new GeneratedCode());
        annotations = new Annotations(context);
        attributes = new ValueAttributes(context, compilation);
        processing = new Processing(context, compilation);

        Internals.forget(context, ParserFactory.class, "parserFactoryKey");
        Internals.set(compiler, "parserFactory", new ValueParserFactory(context, compilation));
        Internals.forget(context, Lower.class, "lowerKey");
        lower = new ValueLower(context, compilation);
        Internals.set(compiler, "lower", lower);
        Internals.set(Gen.instance(context), "lower", lower);
        annotations.addToClassPath();
    }

    @Override
    public void started(TaskEvent event) {
        switch (event.getKind()) {
            case ENTER -> processing.entering(unit(event));
            case GENERATE -> attributes.startClass(lower.finish((ClassSymbol) event.getTypeElement()));
            default -> {}
        }
    }

    @Override
    public void finished(TaskEvent event) {
        switch (event.getKind()) {
            case PARSE -> processing.parsed(unit(event));
            case ENTER -> processing.entered(unit(event));
            case ANNOTATION_PROCESSING_ROUND -> processing.roundFinished();
            case ANALYZE -> analyze(unit(event), event.getTypeElement());
            case COMPILATION -> {
                if (compiler.errorCount() == 0) {
                    annotations.writeThoseUsed();
                }
            }
            default -> {}
        }
    }

    private static JCCompilationUnit unit(TaskEvent event) {
        return (JCCompilationUnit) event.getCompilationUnit();
    }

    private void analyze(JCCompilationUnit unit, Object topLevelClass) {
        processing.settleForms();
        if (compilation.problems().javacFoundErrors()) {
            return;
        }
        for (JCTree tree : unit.defs) {
            if (tree instanceof JCClassDecl declaration && declaration.sym == topLevelClass) {
                compilation.problems().inFile(unit.sourcefile, () -> {
                    new DeclarationCheck(compilation).scan(declaration);
                    new SourceRewriter(compilation).translate(declaration);
                });
            }
        }
    }
}
