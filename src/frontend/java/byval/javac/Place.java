package byval.javac;

import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;

/**
 * A variable, a parameter, a result or an array's element, with its declared type and its present form. A method's
 * symbol stands for its result, and an element has none.
 */
record Place(Symbol symbol, Type type, boolean plain) {
    static Place variable(VarSymbol variable, Forms forms) {
        Symbol declared = variable.baseSymbol();
        return new Place(declared, declared.type, forms.isPlain(variable));
    }

    static Place result(MethodSymbol method, Forms forms) {
        Symbol declared = method.baseSymbol();
        return new Place(declared, declared.type.getReturnType(), forms.declared(method).plainResult());
    }

    static Place parameter(MethodSymbol method, int index, Forms forms) {
        VarSymbol declared = ((MethodSymbol) method.baseSymbol()).params().get(index);
        return new Place(declared, declared.type, forms.declared(method).isPlain(index));
    }

    static Place element(Type type, Forms forms) {
        return new Place(null, type, forms.isValueType(type));
    }
}
