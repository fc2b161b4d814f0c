package byval.javac;

import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.util.List;

/**
 * The constructor that javac writes for an anonymous class. It passes its parameters on to the superclass's, whose
 * types it copies with the type arguments filled in, and so says V where the original means a box.
 */
final class AnonymousConstructor {
    private AnonymousConstructor() {}

    /** {@return the superclass's constructor} */
    static MethodSymbol inherited(JCNewClass creation) {
        return Forms.callee(TreeInfo.findConstructorCall(declaration(creation)));
    }

    private static JCMethodDecl declaration(JCNewClass creation) {
        return (JCMethodDecl) TreeInfo.declarationFor(creation.constructor, creation.def);
    }

    static void inheritForms(JCNewClass creation, Forms forms, Types types) {
        JCMethodDecl constructor = declaration(creation);
        JCMethodInvocation call = TreeInfo.findConstructorCall(constructor);
        MethodSymbol inherited = Forms.callee(call);
        Signature signature = forms.declared(inherited);
        int index = 0;
        for (JCExpression argument : call.args) {
            forms.infer((VarSymbol) TreeInfo.symbol(argument), signature.isPlain(index++));
        }
        if (creation.varargsElement != null && forms.isValueType(creation.varargsElement)) {
            // A `T...` may have to take an array of boxes (A2).
            Type array = inherited.erasure(types).getParameterTypes().last();
            VarSymbol last = constructor.params.last().sym;
            last.type = last.erasure_field = call.args.last().type = array;
            constructor.sym.type = withLastParameter(constructor.sym.type, array, types);
            constructor.sym.erasure_field = null;
            call.meth.type = withLastParameter(call.meth.type, array, types);
        }
    }

    private static Type withLastParameter(Type method, Type last, Types types) {
        List<Type> parameters = method.getParameterTypes().reverse().tail.prepend(last).reverse();
        return types.createMethodTypeWithParameters(method, parameters);
    }
}
