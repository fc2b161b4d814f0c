package byval.javac;

import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.jvm.ClassFile;
import com.sun.tools.javac.jvm.ClassReader;
import com.sun.tools.javac.jvm.ClassWriter;
import com.sun.tools.javac.util.ByteBuffer;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.Name;
import com.sun.tools.javac.util.Names;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Writes the attributes of the extended class format, and reads them from the classes on the class path. */
final class ValueAttributes {
    private static final int FORMAT_VERSION = 1;
    private static final int ATOMIC = 1;
    private static final String VERSION = "byval.Version";
    private static final String VALUE = "byval.Value";
    private static final String FLAT = "byval.Flat";
    private static final String FLAT_SIGNATURE = "byval.FlatSignature";

    private final Forms forms;
    private final Problems problems;
    private final Names names;
    private final ClassWriter writer;
    private final ClassReader reader;

    /** Whether the class being written is in the extended format. Its own attributes come after its members'. */
    private boolean extended;

    ValueAttributes(Context context, Compilation compilation) {
        forms = compilation.forms();
        problems = compilation.problems();
        names = compilation.names();
        writer = ClassWriter.instance(context);
        reader = ClassReader.instance(context);
        writer.addExtraAttributes(this::write);
        onAttribute(VERSION, this::readVersion);
        onAttribute(VALUE, (type, bytes) -> forms.markFromClassFile(type));
        onAttribute(FLAT, (field, bytes) -> forms.markFromClassFile(field));
        onAttribute(FLAT_SIGNATURE, this::readSignature);
    }

    void startClass(boolean callsMarker) {
        extended = callsMarker;
    }

    /** {@return how many attributes it wrote} */
    private int write(Symbol symbol) {
        return switch (symbol) {
            case VarSymbol field when forms.isPlain(field) -> write(FLAT);
            case MethodSymbol method -> writeSignature(forms.lowered(method));
            case ClassSymbol type -> (forms.isValueClass(type) ? write(VALUE, 0, flagsOf(type)) : 0)
                    + (extended ? write(VERSION, 0, FORMAT_VERSION) : 0);
            default -> 0;
        };
    }

    private int writeSignature(Signature signature) {
        BitSet parameters = signature.plainParameters();
        IntStream header = IntStream.of(signature.plainResult() ? 1 : 0, parameters.cardinality());
        return signature.hasPlainPosition()
                ? write(FLAT_SIGNATURE, IntStream.concat(header, parameters.stream()).toArray())
                : 0;
    }

    private int write(String name, int... bytes) {
        extended = true;
        int start = writer.writeAttr(names.fromString(name));
        for (int each : bytes) {
            writer.databuf.appendByte(each);
        }
        writer.endAttr(start);
        return 1;
    }

    private static int flagsOf(ClassSymbol valueClass) {
        return Annotations.isAtomic(valueClass) ? ATOMIC : 0;
    }

    private void readVersion(Symbol type, byte[] bytes) {
        if (!Arrays.equals(bytes, new byte[] {0, FORMAT_VERSION})) {
            problems.error(null, "%s has a %s attribute that this compiler does not know (it reads version %d); "
                    + "compile that class again", type, VERSION, FORMAT_VERSION);
        }
    }

    private void readSignature(Symbol symbol, byte[] bytes) {
        if (symbol instanceof MethodSymbol method && bytes.length >= 2 && bytes.length == 2 + (bytes[1] & 0xFF)) {
            int[] parameters = IntStream.range(2, bytes.length).map(i -> bytes[i] & 0xFF).toArray();
            forms.assign(method, Signature.of(bytes[0] != 0, parameters));
        } else {
            problems.error(null, "%s has a malformed %s attribute; compile that class again",
                    symbol.enclClass(), FLAT_SIGNATURE);
        }
    }

    private void onAttribute(String name, BiConsumer<Symbol, byte[]> action) {
        Readers.register(reader, names.fromString(name), action);
    }

    /** Never instantiated: only a subclass of the class reader may extend its attribute readers. */
    private abstract static class Readers extends ClassReader {
        private Readers() {
            super(null);
        }

        @SuppressWarnings("unchecked")
        static void register(ClassReader reader, Name name, BiConsumer<Symbol, byte[]> action) {
            ((Map<Name, Object>) Internals.get(reader, "attributeReaders")).put(name, new Reader(reader, name, action));
        }

        private static final class Reader extends AttributeReader {
            private final ClassReader reader;
            private final BiConsumer<Symbol, byte[]> action;

            Reader(ClassReader reader, Name name, BiConsumer<Symbol, byte[]> action) {
                reader.super(name, ClassFile.Version.V45_3, EnumSet.allOf(AttributeKind.class));
                this.reader = reader;
                this.action = action;
            }

            @Override
            protected void read(Symbol symbol, int length) {
                int start = (Integer) Internals.get(reader, "bp");
                byte[] file = ((ByteBuffer) Internals.get(reader, "buf")).elems;
                int end = start + Math.clamp(length, 0, file.length - start);
                action.accept(symbol, Arrays.copyOfRange(file, start, end));
                Internals.set(reader, "bp", end);
            }
        }
    }
}
