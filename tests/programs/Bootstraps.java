import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Dynamic call sites and constants that javac never writes. */
public class Bootstraps {
    static final ClassDesc SELF = ClassDesc.of("Bootstraps");
    static int links, classes;
    static String field = "field";

    static CallSite site(MethodHandles.Lookup lookup, String name, MethodType type, Object... arguments) {
        links++;
        if (name.equals("fails")) throw new IllegalStateException();
        MethodHandle text = MethodHandles.constant(Object.class, name + type + Arrays.toString(arguments));
        return new MutableCallSite(name.equals("mistyped") ? text : MethodHandles.dropArguments(text, 0, type.parameterList()));
    }

    static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type, Object value) {
        links++;
        return name.equals("nothing") ? null : value;
    }

    /** Runs the code twice, to show what is remembered. */
    static void run(boolean isHidden, Consumer<CodeBuilder> body) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Made" + classes++), type -> type.withMethodBody(
                "run", MethodTypeDesc.of(CD_Object), ClassFile.ACC_STATIC, body.andThen(CodeBuilder::areturn)));
        var lookup = MethodHandles.lookup();
        Class<?> made = isHidden ? lookup.defineHiddenClass(bytes, true).lookupClass() : lookup.defineClass(bytes);
        links = 0;
        for (int i = 0; i < 2; i++) {
            try {
                Object result = made.getDeclaredMethod("run").invoke(null);
                System.out.print((result instanceof Supplier<?> supplier ? supplier.get() : result) + " ");
            } catch (InvocationTargetException e) {
                System.out.print(e.getCause().getClass().getSimpleName() + " ");
            }
        }
        System.out.println(links);
    }

    static DynamicConstantDesc<?> dynamic(String name, ClassDesc type, ConstantDesc value) {
        return DynamicConstantDesc.ofNamed(ofConstantBootstrap(SELF, "constant", CD_Object, CD_Object), name, type, value);
    }

    static DynamicCallSiteDesc call(String name, ConstantDesc... arguments) {
        var bootstrap = ofCallsiteBootstrap(SELF, "site", CD_CallSite, CD_Object.arrayType());
        return DynamicCallSiteDesc.of(bootstrap, name, MethodTypeDesc.of(CD_Object, CD_long), arguments);
    }

    static DynamicCallSiteDesc lambda(ClassDesc implemented, MethodTypeDesc type) {
        var factory = ofCallsiteBootstrap(ClassDesc.of("java.lang.invoke.LambdaMetafactory"), "metafactory", CD_CallSite, CD_MethodType, CD_MethodHandle, CD_MethodType);
        var empty = MethodHandleDesc.of(DirectMethodHandleDesc.Kind.INTERFACE_STATIC, CD_List, "of", "()Ljava/util/List;");
        return DynamicCallSiteDesc.of(factory, "get", MethodTypeDesc.of(implemented), type, empty, type);
    }

    static DynamicCallSiteDesc concat(ConstantDesc... arguments) {
        var factory = ofCallsiteBootstrap(ClassDesc.of("java.lang.invoke.StringConcatFactory"), "makeConcatWithConstants", CD_CallSite, CD_String, CD_Object.arrayType());
        return DynamicCallSiteDesc.of(factory, "concat", MethodTypeDesc.of(CD_String, CD_long), arguments);
    }

    public static void main(String[] args) throws Exception {
        var getter = MethodHandleDesc.ofField(DirectMethodHandleDesc.Kind.STATIC_GETTER, SELF, "field", CD_String);
        for (var site : Arrays.asList(call("none"), call("one", 1), call("fails"), call("mistyped"),
                call("all", 1, 2L, 3f, 4.0, "five", CD_List, MTD_void, getter, dynamic("six", CD_char, dynamic("n", CD_char, DynamicConstantDesc.ofNamed(BSM_EXPLICIT_CAST, "_", CD_char, 54)))),
                concat("\2=\1", "n"), concat("\2=\1", 1.5), concat("\1\1"), concat("\1\2"))) {
            run(false, code -> code.lconst_1().invokedynamic(site));
        }
        run(false, code -> code.ldc(dynamic("text", CD_String, "text")));
        run(false, code -> code.ldc(dynamic("nothing", CD_String, "text")));
        run(false, code -> code.ldc(dynamic("mistyped", CD_String, 1)));
        run(false, code -> code.ldc(dynamic("widened", CD_double, 1)).invokestatic(CD_String, "valueOf", MethodTypeDesc.of(CD_String, CD_double)));
        run(false, code -> code.ldc(getter).invokevirtual(CD_MethodHandle, "invoke", MethodTypeDesc.of(CD_Object)));
        run(false, code -> code.ldc(MethodHandleDesc.ofField(DirectMethodHandleDesc.Kind.STATIC_GETTER, SELF, "missing", CD_String)));
        run(false, code -> code.ldc(MethodTypeDesc.of(ClassDesc.of("Missing"))));

        ClassDesc supplier = ClassDesc.of("java.util.function.Supplier");
        run(false, code -> code.invokedynamic(lambda(supplier, MethodTypeDesc.of(CD_Object))));
        run(true, code -> code.invokedynamic(lambda(supplier, MethodTypeDesc.of(CD_Object))));
        run(false, code -> code.invokedynamic(lambda(CD_String, MethodTypeDesc.of(CD_Object))));
        run(false, code -> code.invokedynamic(lambda(supplier, MethodTypeDesc.of(CD_Object, CD_int))));
    }
}
//> none(long)Object[] none(long)Object[] 1
//> one(long)Object[1] one(long)Object[1] 1
//> BootstrapMethodError BootstrapMethodError 1
//> BootstrapMethodError BootstrapMethodError 1
//> all(long)Object[1, 2, 3.0, 4.0, five, interface java.util.List, ()void, MethodHandle()String, 6] all(long)Object[1, 2, 3.0, 4.0, five, interface java.util.List, ()void, MethodHandle()String, 6] 3
//> n=1 n=1 0
//> 1.5=1 1.5=1 0
//> BootstrapMethodError BootstrapMethodError 0
//> BootstrapMethodError BootstrapMethodError 0
//> text text 1
//> null null 1
//> BootstrapMethodError BootstrapMethodError 1
//> 1.0 1.0 1
//> field field 0
//> NoSuchFieldError NoSuchFieldError 0
//> NoClassDefFoundError NoClassDefFoundError 0
//> [] [] 0
//> [] [] 0
//> BootstrapMethodError BootstrapMethodError 0
//> BootstrapMethodError BootstrapMethodError 0
