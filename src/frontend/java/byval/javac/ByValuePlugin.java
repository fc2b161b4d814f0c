package byval.javac;

import com.sun.source.util.JavacTask;
import com.sun.source.util.Plugin;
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

/** Hooks the passes into javac. It starts by itself wherever javac finds it. */
public final class ByValuePlugin implements Plugin {
    /** For the service loader. */
    public ByValuePlugin() {}

    @Override
    public String getName() {
        return "ByValue";
    }

    @Override
    public boolean autoStart() {
        return true;
    }

    @Override
    public void init(JavacTask task, String... arguments) {
        Internals.requireAccess(task);
        Context context = ((BasicJavacTask) task).getContext();
        JavaCompiler compiler = JavaCompiler.instance(context);
        Forms forms = new Forms(context);
        Problems problems = new Problems(context, forms);
        Trees trees = new Trees(context);
        Markers markers = new Markers(trees, forms);
        Compilation compilation = new Compilation(forms, problems, trees, markers);
        Annotations annotations = new Annotations(context);
        ValueAttributes attributes = new ValueAttributes(context, compilation);

        Internals.forget(context, ParserFactory.class, "parserFactoryKey");
        Internals.set(compiler, "parserFactory", new ValueParserFactory(context, compilation));
        Internals.forget(context, Lower.class, "lowerKey");
        ValueLower lower = new ValueLower(context, compilation);
        Internals.set(compiler, "lower", lower);
        Internals.set(Gen.instance(context), "lower", lower);
        annotations.addToClassPath();

        task.addTaskListener(new TaskListener() {
            @Override
            public void started(TaskEvent event) {
                if (event.getKind() == TaskEvent.Kind.GENERATE) {
                    ClassSymbol generated = (ClassSymbol) event.getTypeElement();
                    attributes.startClass(lower.finish(generated));
                }
            }

            @Override
            public void finished(TaskEvent event) {
                if (event.getKind() == TaskEvent.Kind.ANALYZE && !problems.javacFoundErrors()) {
                    analyze((JCCompilationUnit) event.getCompilationUnit(), event.getTypeElement(), compilation);
                } else if (event.getKind() == TaskEvent.Kind.COMPILATION && compiler.errorCount() == 0) {
                    annotations.writeThoseUsed();
                }
            }
        });
    }

    private static void analyze(JCCompilationUnit unit, Object topLevelClass, Compilation compilation) {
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
