package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Scope.WriteableScope;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Type.ClassType;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.util.Convert;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Name;

/**
 * The symbols of what is generated for one value class V, be it in this compilation or an earlier one. The markers
 * live in a public companion class, {@code V$byval}, since code may handle a value whose class it cannot access.
 */
final class Helpers {
    private static final long PUBLIC_STATIC = Flags.PUBLIC | Flags.STATIC | Flags.SYNTHETIC;

    final ClassSymbol valueClass;
    final ClassSymbol companion;

    /** {@code V(V source, V$byval unused)}: a copy of the source, or the default value if that is null. */
    final MethodSymbol copyConstructor;

    /** {@code ==} on two values. */
    final MethodSymbol same;

    /** {@code equals} on two values. */
    final MethodSymbol equal;

    /** In the companion: {@code ==} for each mix of values and references. */
    final MethodSymbol sameFromOutside;
    final MethodSymbol sameAsReference;
    final MethodSymbol referenceSameAs;
    final MethodSymbol sameReferences;

    /** In the companion: the markers. {@code fillDeep} takes an array of any number of dimensions. */
    final MethodSymbol unbox;
    final MethodSymbol read;
    final MethodSymbol box;
    final MethodSymbol defaultValue;
    final MethodSymbol fill;
    final MethodSymbol fillDeep;

    private final Trees trees;
    private final Forms forms;

    Helpers(ClassSymbol valueClass, Trees trees, Forms forms) {
        this.valueClass = valueClass;
        this.trees = trees;
        this.forms = forms;
        companion = companionOf(valueClass, trees);
        Type value = valueClass.erasure(trees.types);
        Type array = trees.types.makeArrayType(value);
        Type object = trees.symbols.objectType;

        Type copying = trees.methodType(trees.symbols.voidType, List.of(value, companion.type));
        copyConstructor = new MethodSymbol(Flags.SYNTHETIC, trees.names.init, copying, valueClass) {
            /** It takes no enclosing instance: that is one of the fields that it copies. */
            @Override
            public Type externalType(Types types) {
                return type;
            }
        };
        forms.assign(copyConstructor, Signature.REFERENCES);
        same = comparison(valueClass, "byval$same", value, value);
        equal = comparison(valueClass, "byval$equals", value, value);
        sameFromOutside = comparison(companion, "byval$same", value, value);
        sameAsReference = comparison(companion, "byval$sameAsReference", value, object);
        referenceSameAs = comparison(companion, "byval$referenceSameAs", object, value);
        sameReferences = comparison(companion, "byval$sameReferences", object, object);
        unbox = marker(Marker.UNBOX, value, List.of(value));
        read = marker(Marker.READ, value, List.of(value));
        box = marker(Marker.BOX, value, List.of(value));
        defaultValue = marker(Marker.DEFAULT, value, List.nil());
        fill = marker(Marker.FILL, array, List.of(array));
        fillDeep = marker(Marker.FILL, object, List.of(object));
    }

    private static ClassSymbol companionOf(ClassSymbol valueClass, Trees trees) {
        Name name = Convert.shortName(valueClass.flatname).append(trees.names.fromString("$byval"));
        long flags = Flags.PUBLIC | Flags.FINAL | Flags.SYNTHETIC;
        ClassSymbol companion = new ClassSymbol(flags, name, valueClass.packge());
        companion.members_field = WriteableScope.create(companion);
        companion.sourcefile = valueClass.sourcefile;
        ClassType type = (ClassType) companion.type;
        type.supertype_field = trees.symbols.objectType;
        type.interfaces_field = List.nil();
        type.typarams_field = List.nil();
        return companion;
    }

    private MethodSymbol comparison(ClassSymbol owner, String name, Type left, Type right) {
        MethodSymbol method = trees.method(owner, PUBLIC_STATIC, name, trees.symbols.booleanType, List.of(left, right));
        Signature signature = Signature.of(false);
        signature.plainParameters().set(0, left.tsym == valueClass);
        signature.plainParameters().set(1, right.tsym == valueClass);
        forms.assign(method, signature);
        return method;
    }

    private MethodSymbol marker(Marker marker, Type result, List<Type> parameters) {
        return trees.method(companion, PUBLIC_STATIC, marker.methodName, result, parameters);
    }
}
