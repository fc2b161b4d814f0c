package byval.launcher;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** What {@code byval} starts: javac with the plugin, for {@code compile} or for a source {@code program}. */
public final class Launcher {
    private static final Set<String> CLASS_PATH_OPTIONS = Set.of("-cp", "-classpath", "--class-path");
    private static final String JOINED_CLASS_PATH = "--class-path=";

    private Launcher() {}

    /** Exits with javac's status: 0, 1 for rejected source, 2 for wrong usage, more for a failure of its own. */
    public static void main(String[] arguments) throws IOException {
        List<String> rest = List.of(arguments).subList(1, arguments.length);
        System.exit(arguments[0].equals("compile") ? compile(rest) : SourceProgram.compile(rest));
    }

    /** Does for javac what its native launcher would. */
    private static int compile(List<String> arguments) throws IOException {
        System.setProperty("env.class.path", expanded(Objects.requireNonNullElse(System.getenv("CLASSPATH"), ".")));
        String[] forJavac = arguments.toArray(String[]::new);
        for (int i = 0; i < forJavac.length; i++) {
            if (i > 0 && CLASS_PATH_OPTIONS.contains(forJavac[i - 1])) {
                forJavac[i] = expanded(forJavac[i]);
            } else if (forJavac[i].startsWith(JOINED_CLASS_PATH)) {
                forJavac[i] = JOINED_CLASS_PATH + expanded(forJavac[i].substring(JOINED_CLASS_PATH.length()));
            }
        }
        return com.sun.tools.javac.Main.compile(forJavac);
    }

    /** {@return the class path with each entry {@code folder/*} replaced by the jars in that folder} */
    static String expanded(String classPath) throws IOException {
        List<String> entries = new ArrayList<>();
        for (String entry : classPath.split(File.pathSeparator, -1)) {
            Path folder = wildcardFolder(entry);
            if (folder == null || !Files.isDirectory(folder)) {
                entries.add(entry);
                continue;
            }
            try (Stream<Path> files = Files.list(folder)) {
                files.map(Path::toString).filter(name -> name.endsWith(".jar") || name.endsWith(".JAR")).sorted()
                        .forEach(entries::add);
            }
        }
        return String.join(File.pathSeparator, entries);
    }

    /** {@return the folder of an entry {@code folder/*}, or null} */
    static Path wildcardFolder(String entry) {
        return entry.equals("*") || entry.endsWith("/*") ? Path.of(entry.substring(0, entry.length() - 1)) : null;
    }
}
