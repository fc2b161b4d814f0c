import static java.lang.invoke.MethodType.methodType;

import java.io.StringReader;
import java.io.StringWriter;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Makes classes without end, in the way that the argument names, and says whether memory stays level. */
public class ClassChurn {
    interface Round {
        void run(int number) throws Throwable;
    }

    static long peakKb() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    /** Once warm, the rounds would take several times `allowedKb` if each leaked its classes. */
    static void repeat(int rounds, int allowedKb, Round round) throws Throwable {
        long halfway = 0;
        for (int number = 0; number < 2 * rounds; number++) {
            halfway = number == rounds ? peakKb() : halfway;
            round.run(number);
        }
        long growth = peakKb() - halfway;
        System.out.println(growth < allowedKb ? "level" : "grew by " + growth + " KB");
    }

    static void check(boolean holds) {
        if (!holds) {
            throw new AssertionError();
        }
    }

    /** A class or an interface with 30 KB of constants, which cost the heap nothing. */
    static byte[] bulky(int flags) {
        return ClassFile.of().build(ClassDesc.of("Bulky"), builder -> builder.withFlags(flags).constantPool().utf8Entry("x".repeat(30_000)));
    }

    static final class Session {
        final byte[] buffer = new byte[100_000];

        int next(int index) {
            return buffer[index] + 1;
        }
    }

    static final String STYLE = """
        <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
          <xsl:output method="text"/><xsl:template match="/a"><xsl:value-of select="@n + 1"/></xsl:template>
        </xsl:stylesheet>""";

    public static void main(String[] args) throws Throwable {
        byte[] bytes = bulky(ClassFile.ACC_PUBLIC);
        byte[] interfaceBytes = bulky(ClassFile.ACC_PUBLIC | ClassFile.ACC_INTERFACE | ClassFile.ACC_ABSTRACT);
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle next = lookup.findVirtual(Session.class, "next", methodType(int.class, int.class));
        switch (args[0]) {
            case "loaders" -> repeat(4000, 20_000, _ -> {
                Class<?> loaded = new ClassLoader(null) {
                    Class<?> define() {
                        return defineClass(null, interfaceBytes, 0, interfaceBytes.length);
                    }
                }.define();
                // `String` remembers the answer, and the next class may get this one's address.
                check(!loaded.isInstance("") && loaded.arrayType().componentType() == loaded);
            });
            case "hidden" -> repeat(4000, 20_000, _ -> check(lookup.defineHiddenClass(bytes, true).lookupClass().isHidden()));
            case "refusals" -> {
                byte[] orphan = ClassFile.of().build(ClassDesc.of("Orphan"), builder ->
                        builder.withSuperclass(ClassDesc.of("Missing")).constantPool().utf8Entry("x".repeat(30_000)));
                byte[][] refused = {bytes, orphan, java.util.Arrays.copyOf(bytes, bytes.length - 1)};
                lookup.defineClass(bytes);
                repeat(3000, 20_000, number -> {
                    try {
                        lookup.defineClass(refused[number % 3]);
                        check(false);
                    } catch (LinkageError expected) {
                        // The loader lives on, and must have kept nothing.
                    }
                });
            }
            case "handles" -> repeat(1000, 20_000, _ -> {
                MethodHandle bound = next.bindTo(new Session());
                for (int i = 0; i < 2000; i++) {
                    check((int) bound.invokeExact(i) == 1);
                }
            });
            case "transformers" -> repeat(400, 10_000, number -> {
                StringWriter out = new StringWriter();
                TransformerFactory.newInstance().newTransformer(new StreamSource(new StringReader(STYLE)))
                        .transform(new StreamSource(new StringReader("<a n='" + number + "'/>")), new StreamResult(out));
                check(out.toString().equals("" + (number + 1)));
            });
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
//> level
