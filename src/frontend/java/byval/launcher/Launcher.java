package byval.launcher;

import com.sun.tools.javac.main.Option;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What {@code byval} starts: javac with the plugin, for {@code compile}, a {@code program} or a {@code sibling}. */
public final class Launcher {
    private static final String JOINED_CLASS_PATH = "--class-path=";
    private static final int ABNORMAL = 4;

    private Launcher() {}

    /** Exits with javac's status: 0, 1 for rejected source, 2 for wrong usage, more for a failure of its own. */
    public static void main(String[] arguments) throws IOException {
        List<String> rest = List.of(arguments).subList(1, arguments.length);
        String job = arguments[0];
        try {
            System.exit(job.equals("compile") ? compile(rest) : SourceProgram.compile(rest, job.equals("program")));
        } catch (RuntimeException | Error crash) {
            // The JVM's own status would be 1, which puts the blame on the source.
            crash.printStackTrace();
            System.exit(ABNORMAL);
        }
    }

    /** Does for javac what its native launcher would, and replaces each folder by the sources under it. */
    private static int compile(List<String> arguments) throws IOException {
        System.setProperty("env.class.path", expanded(Objects.requireNonNullElse(System.getenv("CLASSPATH"), ".")));
        List<String> forJavac = new ArrayList<>();
        for (Iterator<String> words = arguments.iterator(); words.hasNext(); ) {
            String word = words.next();
            Option option = Option.lookup(word);
            if (option != null && option.hasSeparateArg() && List.of(option.names).contains(word) && words.hasNext()) {
                String value = words.next();
                // javac would make a folder named `-cp` of `-d -cp`.
                if (value.startsWith("-")) {
                    System.err.println("error: " + word + " needs a value, but is followed by " + value);
                    return SourceProgram.WRONG_USAGE;
                }
                forJavac.addAll(List.of(word, option == Option.CLASS_PATH ? expanded(value) : value));
            } else if (word.startsWith(JOINED_CLASS_PATH)) {
                forJavac.add(JOINED_CLASS_PATH + expanded(word.substring(JOINED_CLASS_PATH.length())));
            } else if (!word.isEmpty() && Files.isDirectory(Path.of(word))) {
                forJavac.addAll(sourcesUnder(Path.of(word)));
            } else {
                forJavac.add(word);
            }
        }
        return com.sun.tools.javac.Main.compile(forJavac.toArray(String[]::new));
    }

    /** Leaves out hidden files and folders, where editors and version control keep their copies. */
    private static List<String> sourcesUnder(Path folder) {
        List<String> sources = new ArrayList<>();
        File[] entries = Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0]);
        for (File entry : Stream.of(entries).filter(entry -> !entry.isHidden()).sorted().toList()) {
            if (Files.isDirectory(entry.toPath(), LinkOption.NOFOLLOW_LINKS)) {
                sources.addAll(sourcesUnder(entry.toPath()));
            } else if (entry.getName().endsWith(".java")) {
                sources.add(entry.getPath());
            }
        }
        return sources;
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
