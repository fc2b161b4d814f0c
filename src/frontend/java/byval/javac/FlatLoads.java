package byval.javac;

import com.sun.tools.javac.code.Kinds.Kind;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCArrayAccess;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCTypeCast;
import com.sun.tools.javac.tree.JCTree.Tag;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeTranslator;
import com.sun.tools.javac.util.List;
import java.util.HashSet;
import java.util.Set;

/**
 * Puts {@code byval$read} right after each load of a flat field or element, and {@code byval$unbox} right after each
 * call with a flat result. byval fuses each pair. It runs last, since making lambdas into methods moves loads.
 */
final class FlatLoads extends TreeTranslator {
    private final Forms forms;
    private final Trees trees;
    private final Markers markers;

    /** javac's desugaring may share a subtree between two parents. */
    private final Set<JCTree> added = new HashSet<>();

    private boolean callsMarker;

    FlatLoads(Compilation compilation) {
        forms = compilation.forms();
        trees = compilation.trees();
        markers = compilation.markers();
    }

    boolean callsMarker() {
        return callsMarker || !added.isEmpty();
    }

    @Override
    public void visitIdent(JCIdent tree) {
        result = isFlatField(tree.sym) ? add(markers.read(tree)) : tree;
    }

    @Override
    public void visitSelect(JCFieldAccess tree) {
        super.visitSelect(tree);
        result = isFlatField(tree.sym) ? add(markers.read(tree)) : tree;
    }

    @Override
    public void visitIndexed(JCArrayAccess tree) {
        super.visitIndexed(tree);
        result = forms.isPlain(tree) ? add(markers.read(tree)) : tree;
    }

    @Override
    public void visitAssign(JCAssign tree) {
        // The target is translated in place, for its holder and its index; it is not a load itself.
        added.remove(translate(TreeInfo.skipParens(tree.lhs)));
        tree.rhs = translate(tree.rhs);
        result = tree;
    }

    @Override
    public void visitApply(JCMethodInvocation tree) {
        if (!added.contains(tree)) {
            super.visitApply(tree);
            separateUnboxFromCall(tree);
        }
        boolean isMarker = Marker.calledBy(tree) != null;
        callsMarker |= isMarker;
        result = !isMarker && forms.isPlain(tree) ? add(markers.unbox(tree)) : tree;
    }

    /** Right after a call the marker would say that the result is flat, so a {@code checkcast} goes between. */
    private void separateUnboxFromCall(JCMethodInvocation marker) {
        if (Marker.calledBy(marker) == Marker.UNBOX && mayEndWithCall(marker.args.head)) {
            JCExpression reference = trees.at(marker).cast(trees.symbols.objectType, marker.args.head);
            marker.args = List.of(trees.cast(Forms.callee(marker).getReturnType(), reference));
        }
    }

    private boolean mayEndWithCall(JCExpression expression) {
        return Arms.of(expression).stream().anyMatch(arm -> arm.hasTag(Tag.APPLY)
                || arm instanceof JCTypeCast cast && forms.isValueType(cast.expr.type) && mayEndWithCall(cast.expr));
    }

    private boolean isFlatField(Symbol symbol) {
        return symbol instanceof VarSymbol field
                && field.owner.kind == Kind.TYP
                && !field.name.contentEquals("this")
                && forms.isPlain(field);
    }

    private JCTree add(JCExpression marker) {
        added.add(marker);
        return marker;
    }
}
