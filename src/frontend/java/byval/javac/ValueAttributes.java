package byval.javac;

import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.jvm.ClassFile;
import com.sun.tools.javac.jvm.ClassReader;
import com.sun.tools.javac.jvm.ClassWriter;
import com.sun.tools.javac.util.ByteBuffer;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.List;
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
    private static final int ORDINARY_CLASS = 0;
    private static final int FIRST_VERSION = 1;
    private static final int VERSION_WITH_KINDS = 2;
    private static final int ATOMIC = 1;
    private static final String VERSION = "byval.Version";
    private static final String VALUE = "byval.Value";
    private static final String FLAT = "byval.Flat";
    private static final String FLAT_SIGNATURE = "byval.FlatSignature";

    private final Forms forms;
    private final Problems problems;
    private final Names names;
    private final Types types;
    private final ClassWriter writer;
    private final ClassReader reader;

    /** The lowest version that the class being written needs. Its own attributes come after its members'. */
    private int version;

    ValueAttributes(Context context, Compilation compilation) {
        forms = compilation.forms();
        problems = compilation.problems();
        names = compilation.names();
        types = compilation.types();
        writer = ClassWriter.instance(context);
        reader = ClassReader.instance(context);
        writer.addExtraAttributes(this::write);
        onAttribute(VERSION, this::readVersion);
        onAttribute(VALUE, (type, bytes) -> forms.markFromClassFile(type));
        onAttribute(FLAT, (field, bytes) -> forms.markFromClassFile(field));
        onAttribute(FLAT_SIGNATURE, this::readSignature);
    }

    void startClass(boolean callsMarker) {
        version = callsMarker ? FIRST_VERSION : ORDINARY_CLASS;
    }

    /** {@return how many attributes it wrote} */
    private int write(Symbol symbol) {
        return switch (symbol) {
            case VarSymbol field when forms.isPlain(field) -> write(FLAT);
            case MethodSymbol method -> writeSignature(method);
            case ClassSymbol type -> (forms.isValueClass(type) ? write(VALUE, 0, flagsOf(type)) : 0)
                    + (version == ORDINARY_CLASS ? 0 : write(VERSION, 0, version));
            default -> 0;
        };
    }

    private int writeSignature(MethodSymbol method) {
        Signature signature = forms.lowered(method);
        if (!signature.hasPlainPosition()) {
            return 0;
        }
        BitSet plain = signature.plainParameters();
        IntStream.Builder body = IntStream.builder().add(signature.plainResult() ? 1 : 0).add(plain.cardinality());
        plain.stream().forEach(body);
        List<Type> parameters = method.externalType(types).getParameterTypes();
        if (!plain.isEmpty() && takesBox(parameters, signature)) {
            version = VERSION_WITH_KINDS;
            body.add(parameters.size());
            for (Type parameter : parameters) {
                body.add(kindOf(parameter));
            }
        }
        return write(FLAT_SIGNATURE, body.build().toArray());
    }

    /** If a tool removed a parameter, a mark could slip unnoticed onto one that holds a box. */
    private boolean takesBox(List<Type> parameters, Signature signature) {
        int index = 0;
        for (Type parameter : parameters) {
            if (!signature.isPlain(index++) && forms.canHoldBox(parameter)) {
                return true;
            }
        }
        return false;
    }

    /** {@return the first letter of the type's descriptor} */
    private static char kindOf(Type type) {
        return switch (type.getTag()) {
            case BOOLEAN -> 'Z';
            case BYTE -> 'B';
            case CHAR -> 'C';
            case SHORT -> 'S';
            case INT -> 'I';
            case LONG -> 'J';
            case FLOAT -> 'F';
            case DOUBLE -> 'D';
            case ARRAY -> '[';
            default -> 'L';
        };
    }

    private int write(String name, int... bytes) {
        version = Math.max(version, FIRST_VERSION);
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
        if (bytes.length != 2 || bytes[0] != 0 || bytes[1] < FIRST_VERSION || bytes[1] > VERSION_WITH_KINDS) {
            problems.error(null, "%s has a %s attribute that this compiler does not know (it reads versions %d to %d); "
                    + "compile that class again", type, VERSION, FIRST_VERSION, VERSION_WITH_KINDS);
        }
    }

    private void readSignature(Symbol symbol, byte[] bytes) {
        int end = bytes.length < 2 ? Integer.MAX_VALUE : 2 + (bytes[1] & 0xFF);
        boolean endsWithKinds = end < bytes.length && bytes.length == end + 1 + (bytes[end] & 0xFF);
        if (symbol instanceof MethodSymbol method && (bytes.length == end || endsWithKinds)) {
            int[] parameters = IntStream.range(2, end).map(i -> bytes[i] & 0xFF).toArray();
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
