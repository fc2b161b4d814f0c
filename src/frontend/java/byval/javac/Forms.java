package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.CompletionFailure;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree.JCArrayAccess;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCFunctionalExpression;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCTypeCast;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Names;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import javax.tools.JavaFileObject;

/** Knows which classes are values, and which variables, method positions and expressions are plain V (N2). */
final class Forms {
    /** Marks a value class. javac gives this bit a meaning on modules, packages and parameters only. */
    static final long VALUE_CLASS = Flags.HAS_RESOURCE;

    /** Marks a variable that is boxed with no annotation. javac's copies of a variable keep its flags. */
    private static final long BOXED_VARIABLE = Flags.AUXILIARY;

    private final Types types;
    private final Names names;
    private final Symtab symbols;

    /** The classes and fields that a class file marks as a value or as flat. */
    private final Set<Symbol> marked = new HashSet<>();

    /** The signatures that do not follow from a declaration in source. */
    private final Map<Symbol, Signature> signatures = new HashMap<>();

    /** The methods whose result is boxed with no annotation. */
    private final Set<Symbol> boxedResults = new HashSet<>();

    Forms(Context context) {
        types = Types.instance(context);
        names = Names.instance(context);
        symbols = Symtab.instance(context);
    }

    void markFromClassFile(Symbol classOrField) {
        marked.add(classOrField);
    }

    void assign(MethodSymbol method, Signature signature) {
        signatures.put(method, signature);
    }

    /** Makes a variable of type V a reference, unless {@code plain}. */
    void infer(VarSymbol variable, boolean plain) {
        if (!plain) {
            variable.flags_field |= BOXED_VARIABLE;
        }
    }

    void boxResult(MethodSymbol method) {
        boxedResults.add(method);
    }

    boolean isValueClass(Symbol symbol) {
        try {
            return symbol instanceof ClassSymbol && ((symbol.flags() & VALUE_CLASS) != 0 || marked.contains(symbol));
        } catch (CompletionFailure missingClass) {
            // javac reports a missing class where it needs one.
            return false;
        }
    }

    /** {@return whether the type is V or {@code @Boxed V}} */
    boolean isValueType(Type type) {
        return type != null && type.hasTag(TypeTag.CLASS) && isValueClass(type.tsym);
    }

    /** {@return whether a reference of this erased type may be a box} */
    boolean canHoldBox(Type type) {
        if (!type.hasTag(TypeTag.CLASS)) {
            return false;
        }
        try {
            return type.tsym == symbols.objectType.tsym || type.tsym == symbols.recordType.tsym
                    || type.isInterface() || isValueType(type);
        } catch (CompletionFailure missingClass) {
            return true;
        }
    }

    /** {@return the V that an expression of this type is, in either form, or null} */
    ClassSymbol valueClassOf(Type type) {
        Type erased = types.erasure(type);
        return isValueType(erased) ? (ClassSymbol) erased.tsym : null;
    }

    static boolean isAnnotatedBoxed(Symbol declaration, Type type) {
        return Annotations.find(declaration.getRawAttributes(), Annotations.BOXED) != null || isAnnotatedBoxed(type);
    }

    static boolean isAnnotatedBoxed(Type type) {
        return Annotations.find(type.getAnnotationMirrors(), Annotations.BOXED) != null;
    }

    boolean isPlain(VarSymbol variable) {
        // The base of a captured variable's field is that variable.
        Symbol declared = variable.baseSymbol();
        if (declared != variable) {
            return isPlain((VarSymbol) declared);
        }
        if (variable.owner.kind == Kind.TYP && isFromClassFile(variable.owner)) {
            return marked.contains(variable);
        }
        return (variable.flags_field & BOXED_VARIABLE) == 0 && isDeclaredPlain(variable, variable.type);
    }

    /** {@return whether an erased or rewritten expression yields a plain value} */
    boolean isPlain(JCExpression expression) {
        return Arms.of(expression).stream().allMatch(arm -> switch (arm) {
            case JCIdent name -> name.sym instanceof VarSymbol variable && isPlain(variable);
            case JCFieldAccess access -> access.sym instanceof VarSymbol field && isPlain(field);
            case JCArrayAccess element -> valueClassOf(types.elemtype(element.indexed.type)) != null;
            case JCMethodInvocation call -> Marker.calledBy(call) instanceof Marker marker
                    ? marker.yieldsValue
                    : declared(callee(call)).plainResult();
            case JCNewClass creation -> isValueType(creation.type);
            case JCAssign assignment -> isPlain(assignment.lhs);
            case JCTypeCast cast -> isValueType(cast.type) && isPlain(cast.expr);
            default -> false;
        });
    }

    static MethodSymbol callee(JCMethodInvocation call) {
        return (MethodSymbol) TreeInfo.symbol(call.meth);
    }

    /** {@return the signature of the method that a lambda or a method reference implements} */
    Signature implementedBy(JCFunctionalExpression function) {
        return declared((MethodSymbol) types.findDescriptorSymbol(function.target.tsym));
    }

    /** {@return the signature of the parameters that the source shows} */
    Signature declared(MethodSymbol reference) {
        MethodSymbol method = (MethodSymbol) reference.baseSymbol();
        if (signatures.get(method) instanceof Signature assigned) {
            return isFromClassFile(method.owner) && hasOuterParameter(method) ? assigned.without(1) : assigned;
        }
        if (method.isDynamic() || isFromClassFile(method.owner) || Marker.named(method) != null) {
            return Signature.REFERENCES;
        }
        if ((method.flags() & Flags.BRIDGE) != 0) {
            return bridged(method);
        }
        BitSet parameters = new BitSet();
        int index = 0;
        for (VarSymbol parameter : method.params()) {
            parameters.set(index++, isPlain(parameter));
        }
        boolean plainResult = isDeclaredPlain(method, method.getReturnType()) && !boxedResults.contains(method);
        return new Signature(plainResult, parameters);
    }

    /** {@return the signature of a lowered method: with an enclosing instance, an enum's name, captured variables} */
    Signature lowered(MethodSymbol method) {
        Signature declared = declared(method);
        if (!method.isConstructor() || (method.flags() & Flags.SYNTHETIC) != 0) {
            return declared;
        }
        List<Type> all = method.externalType(types).getParameterTypes();
        int index = all.size() - method.capturedLocals.size();
        Signature lowered = declared.after(index - method.type.getParameterTypes().size());
        if (hasOuterParameter(method)) {
            lowered.plainParameters().set(0, isValueType(all.head));
        }
        for (VarSymbol captured : method.capturedLocals) {
            lowered.plainParameters().set(index++, isPlain(captured));
        }
        return lowered;
    }

    /** A bridge takes the forms of the method that it overrides. */
    private Signature bridged(MethodSymbol bridge) {
        for (Type supertype : types.closure(bridge.owner.type)) {
            for (Symbol member : supertype.tsym.members().getSymbolsByName(bridge.name)) {
                if (member instanceof MethodSymbol overridden
                        && (member.flags() & (Flags.SYNTHETIC | Flags.PRIVATE | Flags.STATIC)) == 0
                        && types.isSameType(member.erasure(types), bridge.erasure(types))) {
                    return declared(overridden);
                }
            }
        }
        return Signature.REFERENCES;
    }

    private boolean isDeclaredPlain(Symbol declaration, Type type) {
        return isValueType(type) && !isAnnotatedBoxed(declaration, type);
    }

    private boolean hasOuterParameter(MethodSymbol method) {
        return method.name == names.init && method.owner.hasOuterInstance();
    }

    private static boolean isFromClassFile(Symbol owner) {
        return owner instanceof ClassSymbol type
                && type.classfile != null
                && type.classfile.getKind() == JavaFileObject.Kind.CLASS;
    }
}
