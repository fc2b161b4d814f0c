package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;
import com.sun.tools.javac.util.Name;
import com.sun.tools.javac.util.Names;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Writes the generated methods of a lowered value class: those of rules E1 and E3 to E5, and the copy constructor.
 * They are plain code, since the {@code invokedynamic} that a record uses would box.
 */
final class ValueMembers {
    private final Forms forms;
    private final Trees trees;
    private final Markers markers;
    private final TreeMaker make;
    private final Names names;
    private final Symtab symbols;
    private final JCClassDecl tree;
    private final Helpers helpers;
    private final Type type;
    private final List<VarSymbol> fields;

    /** Without the hidden fields for an enclosing instance and captured variables. */
    private final List<VarSymbol> declaredFields;

    ValueMembers(Compilation compilation, JCClassDecl tree) {
        this.tree = tree;
        forms = compilation.forms();
        trees = compilation.trees().at(tree);
        markers = compilation.markers();
        make = trees.make;
        names = trees.names;
        symbols = trees.symbols;
        type = tree.sym.erasure(trees.types);
        helpers = markers.of(type);
        fields = tree.defs.stream()
                .flatMap(member -> member instanceof JCVariableDecl field ? Stream.of(field.sym) : Stream.empty())
                .filter(field -> !field.isStatic())
                .collect(List.collector());
        declaredFields = fields.stream()
                .filter(field -> (field.flags() & Flags.SYNTHETIC) == 0)
                .collect(List.collector());
    }

    void write() {
        for (JCTree member : tree.defs) {
            if (member instanceof JCMethodDecl method && (method.sym.flags() & Flags.GENERATED_MEMBER) != 0) {
                Optional.ofNullable(implicitResult(method.sym))
                        .ifPresent(value -> method.body = make.Block(0, List.of(make.Return(value))));
            }
        }
        trees.define(tree, helpers.same, make.Return(same(helpers.same)));
        trees.define(tree, helpers.equal, make.Return(equal(helpers.equal)));
        writeCopyConstructor(helpers.copyConstructor);
    }

    /** {@return null for a record's accessor, which javac has written} */
    private JCExpression implicitResult(MethodSymbol method) {
        return method.name == names.equals ? equalsObject(method)
                : method.name == names.hashCode ? hash()
                : method.name == names.toString ? text()
                : method.name == names.clone ? self()
                : null;
    }

    private JCExpression self() {
        return trees.self(tree.sym);
    }

    private JCExpression fieldOf(MethodSymbol method, int parameter, VarSymbol field) {
        return trees.field(trees.parameter(method, parameter), field);
    }

    /** E1. */
    private JCExpression same(MethodSymbol method) {
        ListBuffer<JCExpression> differences = new ListBuffer<>();
        ListBuffer<JCExpression> tests = new ListBuffer<>();
        ListBuffer<JCExpression> boxTests = new ListBuffer<>();
        for (VarSymbol field : fields) {
            JCExpression left = fieldOf(method, 0, field);
            JCExpression right = fieldOf(method, 1, field);
            if (field.type.isPrimitive()) {
                differences.add(trees.binary(Tag.BITXOR, bits(left), bits(right)));
            } else if (forms.isValueType(field.type)) {
                (forms.isPlain(field) ? tests : boxTests).add(markers.same(left, right, tree.sym));
            } else {
                tests.add(trees.binary(Tag.EQ, left, right));
            }
        }
        noneDiffers(differences).ifPresent(tests::prepend);
        combine(Tag.BITAND, tests).ifPresent(boxTests::prepend);
        return combine(Tag.AND, boxTests).orElse(make.Literal(true));
    }

    private JCExpression bits(JCExpression primitive) {
        return switch (primitive.type.getTag()) {
            case FLOAT -> callWrapper("floatToRawIntBits", primitive);
            case DOUBLE -> callWrapper("doubleToRawLongBits", primitive);
            // To the JVM a boolean is an int.
            case BOOLEAN -> primitive.setType(symbols.intType);
            default -> primitive;
        };
    }

    private JCExpression equalsObject(MethodSymbol method) {
        return trees.binary(Tag.AND,
                trees.isInstance(trees.parameter(method, 0), type),
                trees.call(helpers.equal, self(), trees.cast(type, trees.parameter(method, 0))));
    }

    /** What {@code equals(Object)} says of two values: the user's own method, E4's, or field by field. */
    private JCExpression equal(MethodSymbol method) {
        for (Type parameter : List.of(symbols.objectType, type)) {
            MethodSymbol own = trees.lookUp(tree.sym, names.equals, List.of(parameter));
            if (own != null && (own.flags() & (Flags.GENERATED_MEMBER | Flags.STATIC)) == 0
                    && own.getReturnType().hasTag(TypeTag.BOOLEAN)) {
                return trees.call(trees.parameter(method, 0), own, trees.parameter(method, 1));
            }
        }
        ListBuffer<JCExpression> differences = new ListBuffer<>();
        ListBuffer<JCExpression> tests = new ListBuffer<>();
        for (VarSymbol field : declaredFields) {
            JCExpression left = fieldOf(method, 0, field);
            JCExpression right = fieldOf(method, 1, field);
            if (field.type.isPrimitive()) {
                differences.add(trees.binary(Tag.BITXOR, bitsWithOneNaN(left), bitsWithOneNaN(right)));
            } else {
                tests.add(forms.isPlain(left) ? trees.call(markers.of(left.type).equal, left, right)
                        : callObjects("equals", left, right));
            }
        }
        noneDiffers(differences).ifPresent(tests::prepend);
        return combine(Tag.AND, tests).orElse(make.Literal(true));
    }

    private JCExpression bitsWithOneNaN(JCExpression primitive) {
        return switch (primitive.type.getTag()) {
            case FLOAT -> callWrapper("floatToIntBits", primitive);
            case DOUBLE -> callWrapper("doubleToLongBits", primitive);
            default -> bits(primitive);
        };
    }

    /** One comparison for the bits of all primitives, so that there is no chain of branches. */
    private Optional<JCExpression> noneDiffers(Collection<JCExpression> differences) {
        return combine(Tag.BITOR, differences).map(bits -> trees.binary(Tag.EQ, bits, make.Literal(0)));
    }

    private JCExpression hash() {
        return declaredFields.stream()
                .map(field -> hash(trees.field(self(), field)))
                .reduce((sum, next) -> trees.binary(Tag.PLUS, trees.binary(Tag.MUL, sum, make.Literal(31)), next))
                .orElse(make.Literal(0));
    }

    private JCExpression hash(JCExpression field) {
        return field.type.isPrimitive() ? callWrapper("hashCode", field)
                : forms.isPlain(field) ? callOwn(field, names.hashCode)
                : callObjects("hashCode", field);
    }

    private JCExpression text() {
        ListBuffer<JCExpression> parts = ListBuffer.of(make.Literal(tree.sym.name + "["));
        for (VarSymbol field : declaredFields) {
            JCExpression value = trees.field(self(), field);
            parts.add(make.Literal((field == declaredFields.head ? "" : ", ") + field.name + "="));
            parts.add(forms.isPlain(field) ? callOwn(value, names.toString) : value);
        }
        return combine(Tag.PLUS, parts.append(make.Literal("]"))).orElseThrow();
    }

    private void writeCopyConstructor(MethodSymbol constructor) {
        // Under the name `this`, the call does not get the field initializers that javac puts after `super()`.
        JCIdent superConstructor = make.Ident(trees.lookUp(tree.sym.getSuperclass().tsym, names.init, List.nil()));
        superConstructor.name = names._this;
        JCStatement defaults = assignFields(this::defaultOf);
        JCStatement copies = assignFields(field -> fieldOf(constructor, 0, field));
        trees.define(tree, constructor,
                make.Exec(trees.apply(superConstructor, List.nil())),
                make.If(trees.isNull(trees.parameter(constructor, 0)), defaults, copies));
    }

    private JCStatement assignFields(Function<VarSymbol, JCExpression> value) {
        return make.Block(0, fields.map(field -> make.Assignment(field, value.apply(field))));
    }

    private JCExpression defaultOf(VarSymbol field) {
        return field.type.isPrimitive() ? make.Literal(0)
                : forms.isPlain(field) ? trees.call(markers.of(field.type).defaultValue)
                : trees.nullLiteral();
    }

    private Optional<JCExpression> combine(Tag operator, Collection<JCExpression> operands) {
        return operands.stream().reduce((left, right) -> trees.binary(operator, left, right));
    }

    private JCExpression callOwn(JCExpression value, Name method) {
        return trees.call(value, trees.lookUp(value.type.tsym, method, List.nil()));
    }

    private JCExpression callWrapper(String method, JCExpression... primitives) {
        Type wrapper = trees.types.boxedClass(primitives[0].type).type;
        return trees.callLibrary(wrapper, method, List.from(primitives).map(each -> each.type), primitives);
    }

    private JCExpression callObjects(String method, JCExpression... references) {
        List<Type> parameters = List.from(references).map(each -> symbols.objectType);
        return trees.callLibrary(symbols.objectsType, method, parameters, references);
    }
}
