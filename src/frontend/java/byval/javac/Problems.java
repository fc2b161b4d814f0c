package byval.javac;

import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;
import com.sun.tools.javac.util.JCDiagnostic.DiagnosticPosition;
import com.sun.tools.javac.util.Log;
import javax.tools.JavaFileObject;

/** Reports broken rules through javac's log, and rewords javac's own errors where they would puzzle. */
final class Problems {
    /** The key of a javac message whose text is its one argument. */
    private static final String FREE_TEXT = "proc.messager";

    private final Log log;
    private final JCDiagnostic.Factory diagnostics;
    private boolean javacFoundErrors;

    Problems(Context context, Forms forms) {
        log = Log.instance(context);
        diagnostics = JCDiagnostic.Factory.instance(context);
        log.new DiagnosticHandler() {
            @Override
            public void report(JCDiagnostic diagnostic) {
                if (isCastBetweenForms(diagnostic, forms)) {
                    return;
                }
                javacFoundErrors |= diagnostic.getType() == JCDiagnostic.DiagnosticType.ERROR
                        && !(diagnostic.getArgs().length == 1 && diagnostic.getArgs()[0] instanceof BrokenRule);
                String text = reworded(diagnostic, forms);
                prev.report(text == null ? diagnostic : diagnostics.error(
                        null, diagnostic.getDiagnosticSource(), diagnostic.getDiagnosticPosition(), error(text)));
            }
        };
    }

    /** The text of an error that leaves the trees sound, so that checking can go on. */
    private record BrokenRule(String text) {
        @Override
        public String toString() {
            return text;
        }
    }

    static JCDiagnostic.Error error(String text) {
        return new JCDiagnostic.Error("compiler", FREE_TEXT, text);
    }

    /** {@return the text as the detail of another error} */
    JCDiagnostic detail(String text) {
        return diagnostics.fragment(new JCDiagnostic.Fragment("compiler", "exception.message", text));
    }

    /** {@return whether some tree may lack its types} */
    boolean javacFoundErrors() {
        return javacFoundErrors;
    }

    void error(DiagnosticPosition position, String format, Object... arguments) {
        log.error(position, new JCDiagnostic.Error("compiler", FREE_TEXT, new BrokenRule(format.formatted(arguments))));
    }

    void warning(DiagnosticPosition position, String format, Object... arguments) {
        log.warning(position, new JCDiagnostic.Warning("compiler", FREE_TEXT, format.formatted(arguments)));
    }

    void inFile(JavaFileObject source, Runnable work) {
        JavaFileObject previous = log.useSource(source);
        try {
            work.run();
        } finally {
            log.useSource(previous);
        }
    }

    /** javac takes such a cast for redundant, but it boxes or unboxes. */
    private static boolean isCastBetweenForms(JCDiagnostic diagnostic, Forms forms) {
        return diagnostic.getCode().equals("compiler.warn.redundant.cast")
                && diagnostic.getArgs()[0] instanceof Type target
                && forms.isValueType(target);
    }

    /** {@return a text that says what to do where javac's does not, or null} */
    private static String reworded(JCDiagnostic diagnostic, Forms forms) {
        if (diagnostic.getCode().equals("compiler.err.illegal.char") && diagnostic.getArgs()[0].equals("\\u0000")) {
            return "the file has zero bytes, as UTF-16 does; save it as UTF-8, or name its encoding with `-encoding`";
        }
        if (diagnostic.getCode().equals("compiler.err.illegal.char.for.encoding")) {
            return "the file is not %2$s (byte 0x%1$s); save it as UTF-8, or name its encoding with `-encoding`"
                    .formatted(diagnostic.getArgs());
        }
        // Finality is javac's to enforce, but its messages would speak of a `final` that the user never wrote.
        for (Object argument : diagnostic.getArgs()) {
            Symbol symbol = argument instanceof Type type ? type.tsym : argument instanceof Symbol s ? s : null;
            if (diagnostic.getCode().equals("compiler.err.cant.inherit.from.final") && forms.isValueClass(symbol)) {
                return "cannot extend value class %s; hold it in a field, or let both implement an interface"
                        .formatted(symbol.name);
            }
            if (diagnostic.getCode().equals("compiler.err.cant.assign.val.to.var")
                    && symbol instanceof VarSymbol field
                    && !field.isStatic()
                    && forms.isValueClass(field.owner)) {
                return "cannot assign to %s: the fields of value class %s are final; make a new %2$s instead"
                        .formatted(field.name, field.owner.name);
            }
        }
        return null;
    }
}
