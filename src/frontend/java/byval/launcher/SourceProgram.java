package byval.launcher;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import com.sun.tools.javac.api.BasicJavacTask;
import com.sun.tools.javac.api.JavacTool;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.file.BaseFileManager;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.util.Context;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.SourceVersion;
import javax.tools.ForwardingJavaFileObject;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;

/**
 * Compiles a program as {@code java File.java} does, and reports its main class and every file that went into it.
 *
 * <p>The report is a list of strings with zero bytes between them: the main class, the root of the sources, then
 * {@code S} and the path of each source, and {@code F} and the path of each other file whose change, coming or going
 * might change the classes.
 */
final class SourceProgram {
    private static final int REJECTED = 1;
    static final int WRONG_USAGE = 2;
    private static final List<String> OPTIONS = List.of(
            "-proc:none", "-Xprefer:source", "-Xdiags:verbose", "-Xlint:deprecation,unchecked,-options",
            "-XDsourceLauncher");

    private final Path source;
    private final String classPath;
    private final boolean needsMain;
    private final StandardJavaFileManager files = JavacTool.create().getStandardFileManager(null, null, null);
    private final Set<String> report = new LinkedHashSet<>();
    private Path sourceRoot;

    private SourceProgram(Path source, String classPath, boolean needsMain) {
        this.source = source;
        this.classPath = classPath;
        this.needsMain = needsMain;
    }

    /** The arguments: the report's file, the folder for classes, the source, the class path, options for javac. */
    static int compile(List<String> arguments, boolean needsMain) throws IOException {
        SourceProgram program = new SourceProgram(Path.of(arguments.get(2)), arguments.get(3), needsMain);
        return program.compile(Path.of(arguments.get(0)), arguments.get(1), arguments.subList(4, arguments.size()));
    }

    private int compile(Path reportFile, String classes, List<String> userOptions) throws IOException {
        List<String> options = new ArrayList<>(OPTIONS);
        options.addAll(List.of("-d", classes, "-cp", classPath.isEmpty() ? classes : Launcher.expanded(classPath)));
        options.addAll(userOptions);
        JavacTask task;
        try {
            task = JavacTool.create().getTask(null, files, null, options, null, List.of(launchedFile()));
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            return WRONG_USAGE;
        }
        Context context = ((BasicJavacTask) task).getContext();
        // So that a file which cannot be decoded counts as an error of this compilation.
        ((BaseFileManager) files).setContext(context);
        MainClass mainClass = new MainClass(context);
        task.addTaskListener(new TaskListener() {
            @Override
            public void finished(TaskEvent event) {
                if (event.getKind() == TaskEvent.Kind.PARSE) {
                    parsed((JCCompilationUnit) event.getCompilationUnit(), mainClass);
                } else if (event.getKind() == TaskEvent.Kind.COMPILATION) {
                    reportClassPath(Symtab.instance(context));
                    reportModulePaths();
                }
            }
        });
        if (!task.call()) {
            return REJECTED;
        }
        Optional<String> main = mainClass.find(stem());
        if (main.isEmpty() && needsMain) {
            System.err.println(source + ": error: no class to run; declare `void main()` or "
                    + "`public static void main(String[] args)` in the first class of the file");
            return REJECTED;
        }
        Files.writeString(reportFile, main.orElse("") + "\0" + sourceRoot + "\0" + String.join("\0", report));
        return 0;
    }

    /** The launched file may have any name, whatever its classes are called. */
    private JavaFileObject launchedFile() {
        return new ForwardingJavaFileObject<JavaFileObject>(files.getJavaFileObjects(source).iterator().next()) {
            @Override
            public JavaFileObject.Kind getKind() {
                return JavaFileObject.Kind.SOURCE;
            }

            /** The parser names the class of a compact file after this. Later it names the file in stack traces. */
            @Override
            public URI toUri() {
                return sourceRoot == null ? source.resolveSibling(className() + ".java").toUri() : super.toUri();
            }

            @Override
            public boolean isNameCompatible(String simpleName, JavaFileObject.Kind kind) {
                return !simpleName.endsWith("-info");
            }
        };
    }

    private String stem() {
        return source.getFileName().toString().replaceFirst("(?i)\\.java$", "");
    }

    /** {@return the file's name as an identifier: {@code my_script} for {@code my-script}} */
    private String className() {
        String name = stem().replaceAll("\\P{javaJavaIdentifierPart}", "_");
        return SourceVersion.isName(name) ? name : "Main_" + name;
    }

    /** The first file is the launched one, and its package tells where the other sources are. */
    private void parsed(JCCompilationUnit unit, MainClass mainClass) {
        if (sourceRoot == null) {
            mainClass.launch(unit);
            sourceRoot = sourceRootOf(unit);
            try {
                files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of(sourceRoot));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        report.add("S" + Path.of(unit.sourcefile.toUri()));
    }

    private Path sourceRootOf(JCCompilationUnit unit) {
        Path folder = source.toAbsolutePath().normalize().getParent();
        Path packageFolder = Path.of(Objects.toString(unit.getPackageName(), "").replace('.', '/'));
        return folder.endsWith(packageFolder)
                ? folder.resolve("../".repeat(packageFolder.getNameCount())).normalize()
                : folder;
    }

    /** Every jar counts. In a folder only the classes that were used do, for it may be as big as a home folder. */
    private void reportClassPath(Symtab symbols) {
        if (classPath.isEmpty()) {
            return;
        }
        Set<Path> entries = new LinkedHashSet<>();
        files.getLocationAsPaths(StandardLocation.CLASS_PATH).forEach(entries::add);
        for (String entry : classPath.split(File.pathSeparator, -1)) {
            Path wildcard = Launcher.wildcardFolder(entry);
            if (wildcard == null) {
                entries.add(Path.of(entry));
            } else {
                reportFile(wildcard);
            }
        }
        for (Path entry : entries) {
            if (!Files.isDirectory(entry)) {
                reportFile(entry);
                continue;
            }
            for (ClassSymbol type : symbols.getAllClasses()) {
                if (type.isCompleted() && type.classfile != null
                        && type.classfile.getKind() == JavaFileObject.Kind.CLASS && type.packge().modle.isUnnamed()) {
                    reportFile(entry.resolve(type.flatname.toString().replace('.', '/') + ".class"));
                }
            }
        }
    }

    /** A module path holds nothing but modules, so all of it counts. */
    private void reportModulePaths() {
        for (StandardLocation location : List.of(StandardLocation.MODULE_PATH, StandardLocation.UPGRADE_MODULE_PATH)) {
            for (Path entry : files.hasLocation(location) ? files.getLocationAsPaths(location) : List.<Path>of()) {
                try (Stream<Path> tree = Files.walk(entry, FileVisitOption.FOLLOW_LINKS)) {
                    tree.forEach(this::reportFile);
                } catch (IOException | UncheckedIOException absent) {
                    reportFile(entry);
                }
            }
        }
    }

    private void reportFile(Path file) {
        report.add("F" + file.toAbsolutePath());
    }
}
