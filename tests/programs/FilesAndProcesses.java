import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.zip.*;

// The JDK's native libraries: files, mapped memory, compression and child processes.
public class FilesAndProcesses {
    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("byval", ".gz");
        try (var out = new GZIPOutputStream(Files.newOutputStream(file))) {
            out.write("payload ".repeat(1000).getBytes());
        }
        try (var in = new GZIPInputStream(Files.newInputStream(file))) {
            System.out.println(in.readAllBytes().length + " from fewer than 100: " + (Files.size(file) < 100));
        }
        try (FileChannel channel = FileChannel.open(file)) {
            System.out.printf("%x%n", channel.map(FileChannel.MapMode.READ_ONLY, 0, 2).load().getShort());
        }
        Files.delete(file);
        try {
            Files.size(file);
        } catch (NoSuchFileException e) {
            System.out.println("gone");
        }

        Process child = new ProcessBuilder("sh", "-c", "read line; echo got $line; exit 3").start();
        try (var in = child.outputWriter()) {
            in.write("this\n");
        }
        System.out.println(child.inputReader().readLine() + ", status " + child.waitFor());
    }
}
//> 8000 from fewer than 100: true
//> 1f8b
//> gone
//> got this, status 3
