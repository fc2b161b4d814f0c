import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import com.sun.tools.javac.api.BasicJavacTask;
import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.parser.ParserFactory;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import javax.annotation.processing.AbstractProcessor;
import javax.annotation.processing.RoundEnvironment;
import javax.annotation.processing.SupportedAnnotationTypes;
import javax.lang.model.SourceVersion;
import javax.lang.model.element.Element;
import javax.lang.model.element.TypeElement;

/** A processor that knows nothing of values. It reads classes, edits their trees, and generates sources. */
@SupportedAnnotationTypes("*")
public class Boilerplate extends AbstractProcessor {
    /** Prints what {@code Elements} and {@code Trees} show of the class, in every round. */
    public @interface Show {}

    /** Adds a {@code toString} that leaves out each {@link Secret}, unless the class has one. */
    public @interface Describe {}

    public @interface Secret {}

    /** Adds getters, a constructor and a builder, whose defaults are the initializers of the fields. */
    public @interface Build {}

    /** Adds these members, in the last round. */
    public @interface Members {
        String value();
    }

    /** Prints the type of each variable, for which javac attributes the class there and then. */
    public @interface ShowTypes {}

    /** Gives each local variable of the type {@code Val} that of its initializer. */
    public @interface Infer {}

    public @interface Source {
        String name();

        String text();
    }

    private final List<String> shown = new ArrayList<>();
    private final List<String> awaitingMembers = new ArrayList<>();

    @Override
    public SourceVersion getSupportedSourceVersion() {
        return SourceVersion.latest();
    }

    @Override
    public boolean process(Set<? extends TypeElement> annotations, RoundEnvironment round) {
        round.getElementsAnnotatedWith(Show.class).forEach(type -> shown.add(type.toString()));
        round.getElementsAnnotatedWith(Members.class).forEach(type -> awaitingMembers.add(type.toString()));
        shown.forEach(name -> show(find(name)));
        round.getElementsAnnotatedWith(ShowTypes.class).forEach(this::showTypes);
        round.getElementsAnnotatedWith(Describe.class).forEach(type -> describe(treeOf(type)));
        round.getElementsAnnotatedWith(Build.class).forEach(type -> build(treeOf(type)));
        round.getElementsAnnotatedWith(Infer.class).forEach(type -> infer(treeOf(type)));
        round.getElementsAnnotatedWith(Source.class).forEach(type -> generate(type.getAnnotation(Source.class)));
        if (round.processingOver()) {
            awaitingMembers.forEach(name -> add(treeOf(find(name)), find(name).getAnnotation(Members.class).value()));
        }
        return false;
    }

    private void show(TypeElement type) {
        List<String> initializers = new ArrayList<>();
        fieldsOf(treeOf(type)).forEach(field -> initializers.add(String.valueOf(field.init)));
        int members = treeOf(type).defs.size();
        System.out.println(type.getEnclosedElements() + " in " + members + " trees, from " + initializers);
    }

    private void showTypes(Element type) {
        Trees trees = Trees.instance(processingEnv);
        new TreePathScanner<Void, Void>() {
            @Override
            public Void visitVariable(VariableTree variable, Void unused) {
                System.out.println(trees.getElement(getCurrentPath()).asType() + " " + variable.getName());
                return null;
            }
        }.scan(trees.getPath(type), null);
    }

    private void describe(JCClassDecl type) {
        for (JCTree member : type.defs) {
            if (member instanceof JCMethodDecl method && method.name.contentEquals("toString")) {
                return;
            }
        }
        StringJoiner text = new StringJoiner(" + ' ' + ", "\"" + type.name + "(\" + ", " + ')'");
        for (JCVariableDecl field : fieldsOf(type)) {
            if (field.sym.getAnnotation(Secret.class) == null) {
                text.add(field.name);
            }
        }
        add(type, "public String toString() { return " + text + "; }");
    }

    private void build(JCClassDecl type) {
        StringJoiner parameters = new StringJoiner(", ");
        StringJoiner arguments = new StringJoiner(", ");
        StringBuilder assignments = new StringBuilder();
        StringBuilder builder = new StringBuilder();
        for (JCVariableDecl field : fieldsOf(type)) {
            String declaration = field.vartype + " " + field.name;
            String assignment = "this.%s = %1$s;".formatted(field.name);
            parameters.add(declaration);
            arguments.add(field.name);
            assignments.append(assignment);
            builder.append(declaration + (field.init == null ? ";" : " = " + field.init + ";"));
            builder.append("Builder %s(%s) { %s return this; }".formatted(field.name, declaration, assignment));
            field.init = null;
            add(type, "%s() { return %s; }".formatted(declaration, field.name));
        }
        add(type, "%s(%s) { %s }".formatted(type.name, parameters, assignments));
        add(type, "static class Builder { %s %s build() { return new %2$s(%s); } }"
                .formatted(builder, type.name, arguments));
    }

    private static void infer(JCClassDecl type) {
        new TreeScanner() {
            @Override
            public void visitVarDef(JCVariableDecl variable) {
                if (String.valueOf(variable.vartype).equals("Val")) {
                    variable.vartype = null;
                }
            }
        }.scan(type);
    }

    private void generate(Source source) {
        try (Writer file = processingEnv.getFiler().createSourceFile(source.name()).openWriter()) {
            file.write(source.text());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void add(JCClassDecl type, String members) {
        Context context = ((BasicJavacTask) JavacTask.instance(processingEnv)).getContext();
        String text = "class " + type.name + " { " + members + " }";
        JCTree parsed = ParserFactory.instance(context).newParser(text, false, false, false).parseCompilationUnit()
                .defs.head;
        new TreeScanner() {
            @Override
            public void scan(JCTree tree) {
                if (tree != null) {
                    tree.pos = type.pos;
                    super.scan(tree);
                }
            }
        }.scan(parsed);
        type.defs = type.defs.appendList(((JCClassDecl) parsed).defs);
    }

    private static List<JCVariableDecl> fieldsOf(JCClassDecl type) {
        List<JCVariableDecl> fields = new ArrayList<>();
        for (JCTree member : type.defs) {
            if (member instanceof JCVariableDecl field && (field.mods.flags & Flags.STATIC) == 0) {
                fields.add(field);
            }
        }
        return fields;
    }

    private TypeElement find(String name) {
        return processingEnv.getElementUtils().getTypeElement(name);
    }

    private JCClassDecl treeOf(Element type) {
        return (JCClassDecl) Trees.instance(processingEnv).getTree(type);
    }
}
