package byval.javac;

import com.sun.tools.javac.code.Attribute;
import com.sun.tools.javac.code.Source;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.ModuleSymbol;
import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Log;
import com.sun.tools.javac.util.Names;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;

/** Makes {@code @ByValue} and {@code @Boxed} visible to every compilation, and ships them with code that uses them. */
final class Annotations {
    static final String BY_VALUE = "byval.ByValue";
    static final String BOXED = "byval.Boxed";

    private final JavaFileManager files;
    private final Symtab symbols;
    private final Names names;
    private final Log log;
    private final boolean hasModules;
    private boolean supplied;

    Annotations(Context context) {
        files = context.get(JavaFileManager.class);
        symbols = Symtab.instance(context);
        names = Names.instance(context);
        log = Log.instance(context);
        hasModules = Source.Feature.MODULES.allowedInSource(Source.instance(context));
    }

    /** {@return the annotation of this name among {@code annotations}, or null} */
    static Attribute.Compound find(List<? extends Attribute.Compound> annotations, String name) {
        for (Attribute.Compound annotation : annotations) {
            if (annotation.type.tsym.flatName().contentEquals(name)) {
                return annotation;
            }
        }
        return null;
    }

    static boolean isAtomic(ClassSymbol valueClass) {
        Attribute.Compound annotation = find(valueClass.getRawAttributes(), BY_VALUE);
        return annotation != null
                && annotation.member(valueClass.name.table.fromString("atomic")) instanceof Attribute.Constant atomic
                && atomic.getValue().equals(true);
    }

    void addToClassPath() {
        if (!(files instanceof StandardJavaFileManager standard)) {
            return;
        }
        try {
            Path plugin = Path.of(getClass().getProtectionDomain().getCodeSource().getLocation().toURI());
            SequencedSet<Path> classPath = new LinkedHashSet<>();
            standard.getLocationAsPaths(StandardLocation.CLASS_PATH).forEach(classPath::add);
            supplied = classPath.add(plugin);
            standard.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
        } catch (IOException | URISyntaxException e) {
            log.error(Problems.error("cannot find the byval annotations: " + e.getMessage()));
        }
    }

    /** Copies the annotations to the output folder, unless the user's own class path or sources have them. */
    void writeThoseUsed() {
        if (!supplied || !files.hasLocation(StandardLocation.CLASS_OUTPUT)) {
            return;
        }
        ModuleSymbol classPathModule = hasModules ? symbols.unnamedModule : symbols.noModule;
        for (String name : List.of(BY_VALUE, BOXED)) {
            ClassSymbol annotation = symbols.getClass(classPathModule, names.fromString(name));
            if (annotation != null && annotation.isCompleted() && annotation.classfile != null
                    && annotation.classfile.getKind() == JavaFileObject.Kind.CLASS) {
                copy(name);
            }
        }
    }

    private void copy(String name) {
        try (InputStream in = getClass().getResourceAsStream("/" + name.replace('.', '/') + ".class");
                OutputStream out = files
                        .getJavaFileForOutput(StandardLocation.CLASS_OUTPUT, name, JavaFileObject.Kind.CLASS, null)
                        .openOutputStream()) {
            in.transferTo(out);
        } catch (IOException e) {
            log.error(Problems.error("cannot write " + name + ": " + e.getMessage()));
        }
    }
}
