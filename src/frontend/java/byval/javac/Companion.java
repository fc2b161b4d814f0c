package byval.javac;

import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCExpressionStatement;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.util.List;

/**
 * Writes the class {@code V$byval}: the markers as other JVMs run them, and {@code ==} where an operand may be a box.
 * On those JVMs a value is an object that nobody can see the identity of, and a box is a copy of it.
 */
final class Companion {
    private final Trees trees;
    private final TreeMaker make;
    private final Helpers helpers;
    private final Type value;
    private final JCClassDecl tree;

    Companion(Compilation compilation, JCClassDecl valueClass) {
        trees = compilation.trees().at(valueClass);
        make = trees.make;
        value = valueClass.sym.erasure(trees.types);
        helpers = compilation.markers().of(value);
        ClassSymbol symbol = helpers.companion;
        tree = make.ClassDef(make.Modifiers(symbol.flags()), symbol.name, List.nil(), null, List.nil(), List.nil());
        tree.sym = symbol;
        tree.type = symbol.type;
    }

    JCClassDecl write() {
        writeMarkers();
        writeFills();
        writeComparisons();
        return tree;
    }

    private void writeMarkers() {
        JCExpression refusal = make.Literal("value class " + helpers.valueClass.flatname + " cannot be null");
        JCExpression nullCheck = trees.callLibrary(trees.symbols.objectsType, "requireNonNull",
                List.of(trees.symbols.objectType, trees.symbols.stringType), first(helpers.unbox), refusal);
        trees.define(tree, helpers.unbox, make.Exec(nullCheck), make.Return(first(helpers.unbox)));
        define(helpers.read, trees.choose(trees.isNull(first(helpers.read)), defaultValue(), first(helpers.read)));
        define(helpers.box, copyOf(first(helpers.box)));
        define(helpers.defaultValue, defaultValue());
    }

    private void writeFills() {
        Type objects = trees.types.makeArrayType(trees.symbols.objectType);
        JCExpression fillRow = trees.callLibrary(trees.symbols.arraysType, "fill",
                List.of(objects, trees.symbols.objectType), first(helpers.fill), defaultValue());
        trees.define(tree, helpers.fill, make.Exec(fillRow), make.Return(first(helpers.fill)));

        // if (array instanceof V[] row) fill(row); else for (int i = 0; i < array.length; i++) fillDeep(array[i]);
        MethodSymbol deep = helpers.fillDeep;
        Type row = helpers.fill.getReturnType();
        VarSymbol index = new VarSymbol(0, trees.names.fromString("i"), trees.symbols.intType, deep);
        JCExpression length = trees.field(trees.cast(objects, first(deep)), trees.symbols.lengthVar);
        JCExpression element = make.Indexed(trees.cast(objects, first(deep)), make.Ident(index))
                .setType(trees.symbols.objectType);
        JCStatement step = make.Assignment(index, trees.binary(Tag.PLUS, make.Ident(index), make.Literal(1)));
        JCStatement eachRow = make.ForLoop(
                List.of(make.VarDef(index, make.Literal(0))), trees.binary(Tag.LT, make.Ident(index), length),
                List.of((JCExpressionStatement) step), make.Exec(trees.call(deep, element)));
        JCStatement oneRow = make.Exec(trees.call(helpers.fill, trees.cast(row, first(deep))));
        JCStatement fill = make.If(trees.isInstance(first(deep), row), oneRow, eachRow);
        trees.define(tree, deep, fill, make.Return(first(deep)));
    }

    private void writeComparisons() {
        for (MethodSymbol method : List.of(helpers.sameFromOutside, helpers.sameAsReference, helpers.referenceSameAs)) {
            define(method, sameValues(method));
        }
        MethodSymbol both = helpers.sameReferences;
        JCExpression identical = trees.binary(Tag.EQ, first(both), trees.parameter(both, 1));
        define(both, trees.binary(Tag.OR, identical, sameValues(both)));
    }

    /** {@return whether both parameters are of class V, and the same value} */
    private JCExpression sameValues(MethodSymbol method) {
        JCExpression same = trees.call(
                helpers.same, trees.cast(value, first(method)), trees.cast(value, trees.parameter(method, 1)));
        for (VarSymbol parameter : method.params().reverse()) {
            if (parameter.type.tsym != value.tsym) {
                same = trees.binary(Tag.AND, trees.isInstance(make.Ident(parameter), value), same);
            }
        }
        return same;
    }

    private void define(MethodSymbol method, JCExpression result) {
        trees.define(tree, method, make.Return(result));
    }

    private JCExpression first(MethodSymbol method) {
        return trees.parameter(method, 0);
    }

    private JCExpression defaultValue() {
        return copyOf(trees.nullLiteral());
    }

    private JCExpression copyOf(JCExpression source) {
        return trees.construct(helpers.copyConstructor, source, trees.nullLiteral());
    }
}
