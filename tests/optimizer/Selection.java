// Which method a call selects, or which error it throws, among classes that only separate compilation gives (JVMS 6.5).
import java.lang.classfile.*;
import java.lang.classfile.attribute.PermittedSubclassesAttribute;
import java.lang.constant.*;
import java.util.*;
import java.util.function.*;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

class Main {
    static final MethodTypeDesc INT = MethodTypeDesc.of(CD_int);
    static final String OBJECT = "java.lang.Object";

    static ClassDesc named(String name) { return ClassDesc.of(name); }

    static Consumer<ClassBuilder> m(int flags, int result) {
        return type -> type.withMethodBody("m", INT, flags, code -> code.loadConstant(result).ireturn());
    }

    static Consumer<ClassBuilder> getAsInt(Consumer<CodeBuilder> body) {
        return type -> type.withMethodBody("getAsInt", INT, ACC_PUBLIC, body.andThen(CodeBuilder::ireturn));
    }

    static class World extends ClassLoader {
        final Map<String, byte[]> files = new HashMap<>();

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!files.containsKey(name)) throw new ClassNotFoundException(name);
            return defineClass(name, files.get(name), 0, files.get(name).length);
        }

        World type(String name, int flags, String parent, Consumer<ClassBuilder> members, String... interfaces) {
            files.put(name, ClassFile.of().build(named(name), type -> {
                type.withFlags(flags).withSuperclass(named(parent));
                type.withInterfaceSymbols(Arrays.stream(interfaces).map(Main::named).toList());
                if ((flags & ACC_INTERFACE) == 0) {
                    type.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(named(parent), INIT_NAME, MTD_void).return_());
                }
                members.accept(type);
            }));
            return this;
        }

        World plain(String name, String parent, Consumer<ClassBuilder> members, String... interfaces) {
            return type(name, ACC_PUBLIC, parent, members, interfaces);
        }

        World face(String name, Consumer<ClassBuilder> members, String... interfaces) {
            return type(name, ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, OBJECT, members, interfaces);
        }

        /** Runs the class `C` often enough to have it compiled, and prints all outcomes. */
        void run(String what, String parent, Consumer<ClassBuilder> members, String... interfaces) throws Exception {
            String[] all = Arrays.copyOf(interfaces, interfaces.length + 1);
            all[interfaces.length] = IntSupplier.class.getName();
            plain("C", parent, members, all);
            Set<Object> outcomes = new HashSet<>();
            try {
                var instance = (IntSupplier) loadClass("C").getConstructor().newInstance();
                for (int i = 0; i < 2000; i++) {
                    try {
                        outcomes.add(instance.getAsInt());
                    } catch (LinkageError error) {
                        outcomes.add(error.getClass().getSimpleName());
                    }
                }
            } catch (LinkageError error) {
                outcomes.add(error.getClass().getSimpleName());
            }
            System.out.println(what + ": " + outcomes);
        }
    }

    static World withDefaults() { return new World().face("I", m(ACC_PUBLIC, 1)).face("J", m(ACC_PUBLIC, 2)); }

    public static void main(String[] args) throws Exception {
        Consumer<ClassBuilder> nothing = type -> {};
        new World().run("preview", OBJECT, getAsInt(CodeBuilder::iconst_1).andThen(type -> type.withVersion(69, 65535)));
        withDefaults().plain("A", OBJECT, nothing, "I", "J")
            .run("super with two defaults", "A", getAsInt(code -> code.aload(0).invokespecial(named("A"), "m", INT)));
        withDefaults().face("K", nothing, "I", "J")
            .run("K.super with two defaults", OBJECT, getAsInt(code -> code.aload(0).invokespecial(named("K"), "m", INT, true)), "K");
        new World().plain("A", OBJECT, m(ACC_PUBLIC, 1)).plain("B", "A", m(ACC_PUBLIC, 2)).plain("D", "B", m(ACC_STATIC, 3))
            .run("super past a static", "D", getAsInt(code -> code.aload(0).invokespecial(named("A"), "m", INT)));
        withDefaults().face("K", nothing, "I")
            .run("lacks the named interface", OBJECT, getAsInt(code -> code.aload(0).invokeinterface(named("K"), "m", INT)), "I");
        withDefaults().face("K", nothing, "I")
            .run("has the named interface", OBJECT, getAsInt(code -> code.aload(0).invokeinterface(named("K"), "m", INT)), "K");
        withDefaults()
            .run("Object's method", OBJECT, getAsInt(code -> code.ldc("x").invokeinterface(named("I"), "hashCode", INT)));
        Consumer<ClassBuilder> onString = type -> type.withMethodBody("s", INT, ACC_PUBLIC | ACC_STATIC,
            code -> code.ldc("x").invokeinterface(named("P"), "m", INT).ireturn());
        new World().face("P", m(ACC_PRIVATE, 1).andThen(onString))
            .run("private method", OBJECT, getAsInt(code -> code.invokestatic(named("P"), "s", INT, true)));
        withDefaults().plain("A", OBJECT, nothing, "I")
            .run("protected by invokevirtual", "A", m(ACC_PROTECTED, 2).andThen(getAsInt(code -> code.aload(0).invokevirtual(named("A"), "m", INT))));
        withDefaults()
            .run("protected by invokeinterface", OBJECT, m(ACC_PROTECTED, 2).andThen(getAsInt(code -> code.aload(0).invokeinterface(named("I"), "m", INT))), "I");
        new World().plain("p.A", OBJECT, type -> type.with(PermittedSubclassesAttribute.ofSymbols(named("B")))).type("B", 0, "p.A", nothing)
            .run("sealed, and hidden in another package", "B", getAsInt(CodeBuilder::iconst_1));
    }
}
//> preview: [UnsupportedClassVersionError]
//> super with two defaults: [IncompatibleClassChangeError]
//> K.super with two defaults: [IncompatibleClassChangeError]
//> super past a static: [2]
//> lacks the named interface: [IncompatibleClassChangeError]
//> has the named interface: [1]
//> Object's method: [IncompatibleClassChangeError]
//> private method: [IncompatibleClassChangeError]
//> protected by invokevirtual: [2]
//> protected by invokeinterface: [IllegalAccessError]
//> sealed, and hidden in another package: [IncompatibleClassChangeError]
