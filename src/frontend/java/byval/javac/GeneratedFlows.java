package byval.javac;

import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.RecordComponent;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCArrayAccess;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCBinary;
import com.sun.tools.javac.tree.JCTree.JCBindingPattern;
import com.sun.tools.javac.tree.JCTree.JCEnhancedForLoop;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFunctionalExpression;
import com.sun.tools.javac.tree.JCTree.JCLambda;
import com.sun.tools.javac.tree.JCTree.JCMemberReference;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCNewArray;
import com.sun.tools.javac.tree.JCTree.JCNewClass;
import com.sun.tools.javac.tree.JCTree.JCPattern;
import com.sun.tools.javac.tree.JCTree.JCRecordPattern;
import com.sun.tools.javac.tree.JCTree.JCReturn;
import com.sun.tools.javac.tree.JCTree.JCTypeCast;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeScanner;
import com.sun.tools.javac.util.List;

/** Tells {@link GeneratedForms} from where to where generated code passes a V, and where it reckons with null. */
final class GeneratedFlows extends TreeScanner {
    private final Forms forms;
    private final Types types;
    private final GeneratedCode generated;
    private final GeneratedForms inference;

    /** The method whose result a {@code return} gives. */
    private MethodSymbol returning;

    GeneratedFlows(Compilation compilation, GeneratedForms inference) {
        forms = compilation.forms();
        types = compilation.types();
        generated = compilation.generated();
        this.inference = inference;
    }

    @Override
    public void visitMethodDef(JCMethodDecl tree) {
        scanBody(tree.body, tree.sym);
    }

    @Override
    public void visitLambda(JCLambda tree) {
        scanBody(tree.body, implementedBy(tree));
    }

    private void scanBody(JCTree body, MethodSymbol method) {
        MethodSymbol enclosing = returning;
        returning = method;
        scan(body);
        returning = enclosing;
    }

    @Override
    public void scan(JCTree tree) {
        if (generated.contains(tree)) {
            follow(tree);
        }
        super.scan(tree);
    }

    private void follow(JCTree tree) {
        switch (tree) {
            case JCVariableDecl variable when variable.init != null -> pass(variable.init, placeOf(variable));
            case JCAssign assignment when placeOf(assignment.lhs) instanceof Place target ->
                pass(assignment.rhs, target);
            case JCReturn exit when exit.expr != null -> pass(exit.expr, Place.result(returning, forms));
            case JCMethodInvocation call -> passArguments(call.args, Forms.callee(call), call.varargsElement);
            case JCNewClass creation ->
                passArguments(creation.args, calledConstructor(creation), creation.varargsElement);
            case JCNewArray array when array.elems != null && types.isArray(array.type) -> {
                for (JCExpression element : array.elems) {
                    pass(element, Place.element(types.elemtype(array.type), forms));
                }
            }
            case JCBinary test when test.hasTag(Tag.EQ) || test.hasTag(Tag.NE) -> compare(test);
            case JCEnhancedForLoop loop when !types.isArray(types.erasure(loop.expr.type)) ->
                inference.box(placeOf(loop.var));
            case JCRecordPattern pattern -> bindComponents(pattern);
            case JCLambda lambda -> implement(lambda);
            case JCMemberReference reference -> implement(reference);
            default -> {}
        }
    }

    private void pass(JCExpression expression, Place target) {
        if (!forms.isValueType(target.type())) {
            return;
        }
        for (JCExpression source : sourcesOf(expression)) {
            if (placeOf(source) instanceof Place place) {
                inference.connect(place, target);
            } else if (!forms.isValueType(source.type) || isBoxingCast(source)) {
                inference.box(target);
            }
            if (TreeInfo.isNull(source) && generated.contains(source)) {
                generated.noteNull(source, target.type());
            }
        }
    }

    private static boolean isBoxingCast(JCExpression expression) {
        return expression instanceof JCTypeCast cast && DeclarationCheck.isWrittenBoxed(cast.clazz);
    }

    /** {@return the arms of an expression, seen through the casts that keep a form} */
    private List<JCExpression> sourcesOf(JCExpression expression) {
        List<JCExpression> sources = List.nil();
        for (JCExpression arm : Arms.of(expression)) {
            boolean keepsForm = generated.contains(arm) && !isBoxingCast(arm);
            sources = arm instanceof JCTypeCast cast && keepsForm
                    ? sources.appendList(sourcesOf(cast.expr))
                    : sources.append(arm);
        }
        return sources;
    }

    private void passArguments(List<JCExpression> arguments, MethodSymbol method, Type varargsElement) {
        List<Type> parameters = method.baseSymbol().type.getParameterTypes();
        int fixed = varargsElement == null ? parameters.size() : parameters.size() - 1;
        int index = 0;
        for (JCExpression argument : arguments) {
            pass(argument, index < fixed
                    ? Place.parameter(method, index, forms)
                    : Place.element(types.elemtype(parameters.last()), forms));
            index++;
        }
    }

    /** The constructor of an anonymous class only hands its arguments on. */
    private static MethodSymbol calledConstructor(JCNewClass creation) {
        return creation.def == null
                ? (MethodSymbol) creation.constructor
                : AnonymousConstructor.inherited(creation);
    }

    private void compare(JCBinary test) {
        if (TreeInfo.isNull(test.lhs) || TreeInfo.isNull(test.rhs)) {
            for (JCExpression source : sourcesOf(TreeInfo.isNull(test.lhs) ? test.rhs : test.lhs)) {
                if (placeOf(source) instanceof Place place) {
                    inference.box(place);
                }
            }
        }
    }

    private void bindComponents(JCRecordPattern pattern) {
        List<? extends RecordComponent> components = pattern.record.getRecordComponents();
        for (JCPattern nested : pattern.nested) {
            if (nested instanceof JCBindingPattern binding) {
                inference.connect(Place.result(components.head.accessor, forms), placeOf(binding.var));
            }
            components = components.tail;
        }
    }

    private void implement(JCLambda lambda) {
        MethodSymbol implemented = implementedBy(lambda);
        int index = 0;
        for (JCVariableDecl parameter : lambda.params) {
            inference.connect(Place.parameter(implemented, index++, forms), placeOf(parameter));
        }
        if (lambda.body instanceof JCExpression body) {
            pass(body, Place.result(implemented, forms));
        }
    }

    private void implement(JCMemberReference reference) {
        if (!(reference.sym instanceof MethodSymbol method) || reference.varargsElement != null) {
            return;
        }
        MethodSymbol implemented = implementedBy(reference);
        int first = reference.kind.isUnbound() ? 1 : 0;
        for (int index = 0; index < method.params().size(); index++) {
            Place argument = Place.parameter(implemented, first + index, forms);
            inference.connect(argument, Place.parameter(method, index, forms));
        }
        if (!method.isConstructor()) {
            inference.connect(Place.result(method, forms), Place.result(implemented, forms));
        }
    }

    private MethodSymbol implementedBy(JCFunctionalExpression function) {
        return (MethodSymbol) types.findDescriptorSymbol(function.target.tsym);
    }

    private Place placeOf(JCVariableDecl variable) {
        return Place.variable(variable.sym, forms);
    }

    /** {@return the place that an expression reads or names, or null} */
    private Place placeOf(JCExpression expression) {
        return switch (TreeInfo.skipParens(expression)) {
            case JCAssign assignment -> placeOf(assignment.lhs);
            case JCMethodInvocation call -> Place.result(Forms.callee(call), forms);
            case JCArrayAccess element -> Place.element(types.erasure(element.type), forms);
            case JCExpression name when TreeInfo.symbol(name) instanceof VarSymbol variable ->
                Place.variable(variable, forms);
            default -> null;
        };
    }
}
