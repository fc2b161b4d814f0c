package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.OperatorSymbol;
import com.sun.tools.javac.code.Symbol.TypeSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Type.MethodType;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.comp.Operators;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCBinary;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCUnary;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.Name;
import com.sun.tools.javac.util.Names;

/** Builds trees that already carry their types and symbols, as the phases after attribution need them. */
final class Trees {
    final TreeMaker make;
    final Types types;
    final Names names;
    final Symtab symbols;
    private final Operators operators;

    Trees(Context context) {
        // A maker of our own: javac relies on the position that it left in its.
        make = TreeMaker.instance(context).forToplevel(null);
        types = Types.instance(context);
        names = Names.instance(context);
        symbols = Symtab.instance(context);
        operators = Operators.instance(context);
    }

    Trees at(JCTree position) {
        make.at(position.pos);
        return this;
    }

    MethodSymbol method(ClassSymbol owner, long flags, String name, Type result, List<Type> parameters) {
        return new MethodSymbol(flags, names.fromString(name), methodType(result, parameters), owner);
    }

    Type methodType(Type result, List<Type> parameters) {
        return new MethodType(parameters, result, List.nil(), symbols.methodClass);
    }

    /** Adds a method to a lowered class. */
    void define(JCClassDecl owner, MethodSymbol method, JCStatement... body) {
        owner.sym.members().enter(method);
        JCMethodDecl definition = make.MethodDef(method, make.Block(0, List.from(body)));
        definition.params = method.params().map(parameter -> make.VarDef(parameter, null));
        owner.defs = owner.defs.append(definition);
    }

    JCExpression parameter(MethodSymbol method, int index) {
        return make.Ident(method.params().get(index));
    }

    JCExpression self(ClassSymbol owner) {
        return make.This(owner.erasure(types));
    }

    JCExpression field(JCExpression holder, VarSymbol field) {
        return make.Select(holder, field).setType(field.erasure(types));
    }

    /** {@return a call of a static method} */
    JCExpression call(MethodSymbol method, JCExpression... arguments) {
        return apply(make.Select(make.Ident(method.owner), method), List.from(arguments));
    }

    JCExpression call(JCExpression receiver, MethodSymbol method, JCExpression... arguments) {
        return apply(make.Select(receiver, method), List.from(arguments));
    }

    /** {@return a call of the static method of {@code owner} that takes exactly these parameter types} */
    JCExpression callLibrary(Type owner, String name, List<Type> parameters, JCExpression... arguments) {
        return call(lookUp(owner.tsym, names.fromString(name), parameters), arguments);
    }

    JCExpression apply(JCExpression method, List<JCExpression> arguments) {
        return make.Apply(List.nil(), method, arguments).setType(types.erasure(method.type.getReturnType()));
    }

    /** {@return the method that {@code owner} itself declares with these erased parameter types, or null} */
    MethodSymbol lookUp(TypeSymbol owner, Name name, List<Type> parameters) {
        return (MethodSymbol) owner.members().findFirst(name, member -> member.kind == Kind.MTH
                && (member.flags() & Flags.BRIDGE) == 0
                && types.isSameTypes(member.erasure(types).getParameterTypes(), parameters));
    }

    JCExpression construct(MethodSymbol constructor, JCExpression... arguments) {
        JCExpression name = make.Ident(constructor.owner);
        JCNewClass creation = make.NewClass(null, List.nil(), name, List.from(arguments), null);
        creation.constructor = constructor;
        return creation.setType(constructor.owner.erasure(types));
    }

    JCExpression binary(Tag operator, JCExpression left, JCExpression right) {
        JCBinary tree = make.Binary(operator, left, right);
        tree.operator = (OperatorSymbol)
                Internals.call(Operators.class, operators, "resolveBinary", tree, operator, left.type, right.type);
        return tree.setType(tree.operator.type.getReturnType());
    }

    JCExpression not(JCExpression condition) {
        JCUnary tree = make.Unary(Tag.NOT, condition);
        tree.operator = (OperatorSymbol)
                Internals.call(Operators.class, operators, "resolveUnary", tree, Tag.NOT, condition.type);
        return tree.setType(symbols.booleanType);
    }

    JCExpression choose(JCExpression condition, JCExpression then, JCExpression otherwise) {
        return make.Conditional(condition, then, otherwise).setType(otherwise.type.baseType());
    }

    JCExpression cast(Type type, JCExpression operand) {
        return make.TypeCast(type, operand);
    }

    JCExpression isInstance(JCExpression operand, Type type) {
        return make.TypeTest(operand, make.Type(type)).setType(symbols.booleanType);
    }

    JCExpression isNull(JCExpression operand) {
        return binary(Tag.EQ, operand, nullLiteral());
    }

    JCExpression nullLiteral() {
        return make.Literal(TypeTag.BOT, null).setType(symbols.botType);
    }
}
