package byval.javac;

import com.sun.tools.javac.parser.JavacParser;
import com.sun.tools.javac.parser.Lexer;
import com.sun.tools.javac.parser.ParserFactory;
import com.sun.tools.javac.parser.ScannerFactory;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.util.Context;

/** Puts {@link Keywords} before javac's parser and {@link ValueSyntax} after it. */
final class ValueParserFactory extends ParserFactory {
    private final Context context;
    private final Compilation compilation;

    ValueParserFactory(Context context, Compilation compilation) {
        super(context);
        this.context = context;
        this.compilation = compilation;
    }

    @Override
    public JavacParser newParser(
            CharSequence source, boolean keepComments, boolean keepEnds, boolean keepLines, boolean isModuleInfo) {
        Keywords keywords = new Keywords(source, context, compilation.problems());
        Lexer lexer = ScannerFactory.instance(context).newScanner(keywords.text(), keepComments);
        return new JavacParser(this, lexer, keepComments, keepLines, keepEnds, isModuleInfo) {
            @Override
            public JCCompilationUnit parseCompilationUnit() {
                JCCompilationUnit unit = super.parseCompilationUnit();
                new ValueSyntax(compilation, keywords::isStandIn, unit).translateClasses();
                return unit;
            }
        };
    }
}
