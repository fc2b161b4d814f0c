package byval.javac;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.RecordComponent;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCCompilationUnit;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeScanner;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Rule N4. A processor copies the type of a {@code @Boxed} field without its annotation, so each place of type V that
 * it declares is <em>open</em>: plain, unless the generated code needs a reference there.
 */
final class GeneratedForms {
    private final Compilation compilation;
    private final Forms forms;
    private final Types types;
    private final GeneratedCode generated;
    private final Set<Symbol> open = new HashSet<>();

    /** For each place, those that must be boxed if it is. */
    private final Map<Symbol, List<Symbol>> followers = new HashMap<>();
    private final Deque<Symbol> toBox = new ArrayDeque<>();

    GeneratedForms(Compilation compilation) {
        this.compilation = compilation;
        forms = compilation.forms();
        types = compilation.types();
        generated = compilation.generated();
    }

    /** Only the {@code edited} sources have been attributed. The others may override what those declare. */
    void infer(List<JCCompilationUnit> edited, List<JCCompilationUnit> all) {
        edited.forEach(this::openDeclarations);
        all.forEach(this::tieOverrides);
        for (JCCompilationUnit unit : edited) {
            new GeneratedFlows(compilation, this).scan(unit);
        }
        while (!toBox.isEmpty()) {
            Symbol place = toBox.pop();
            if (open.remove(place)) {
                if (place instanceof MethodSymbol method) {
                    forms.boxResult(method);
                } else {
                    forms.infer((VarSymbol) place, false);
                }
                toBox.addAll(followers.getOrDefault(place, List.of()));
            }
        }
    }

    /** Notes that a place must be able to hold null. */
    void box(Place place) {
        if (place.symbol() != null) {
            toBox.add(place.symbol());
        }
    }

    /** Notes that what one place holds goes to another. If either is a {@code @Boxed V}, both should be. */
    void connect(Place from, Place to) {
        follow(from, to);
        if (forms.isValueType(to.type())) {
            follow(to, from);
        }
    }

    private void follow(Place leader, Place follower) {
        if (!leader.plain()) {
            box(follower);
        } else if (follower.symbol() != null) {
            followers.computeIfAbsent(leader.symbol(), unused -> new ArrayList<>()).add(follower.symbol());
        }
    }

    private void openDeclarations(JCCompilationUnit unit) {
        new TreeScanner() {
            @Override
            public void visitVarDef(JCVariableDecl tree) {
                if (generated.contains(tree) && tree.sym != null) {
                    open(Place.variable(tree.sym, forms));
                }
                super.visitVarDef(tree);
            }

            @Override
            public void visitMethodDef(JCMethodDecl tree) {
                if (generated.contains(tree)) {
                    open(Place.result(tree.sym, forms));
                }
                super.visitMethodDef(tree);
            }

            @Override
            public void visitClassDef(JCClassDecl tree) {
                if (generated.contains(tree) && tree.sym.isRecord()) {
                    openComponents(tree);
                }
                super.visitClassDef(tree);
            }
        }.scan(unit);
    }

    private void open(Place place) {
        if (place.plain()) {
            open.add(place.symbol());
        }
    }

    /** javac itself writes the code that joins a component's parameter, field and accessor. */
    private void openComponents(JCClassDecl tree) {
        MethodSymbol constructor = (MethodSymbol) tree.sym.members()
                .findFirst(compilation.names().init, member -> (member.flags() & Flags.RECORD) != 0);
        int index = 0;
        for (JCVariableDecl declaration : TreeInfo.recordFields(tree)) {
            RecordComponent component = tree.sym.getRecordComponent(declaration.sym);
            Place field = Place.variable(declaration.sym, forms);
            Place parameter = Place.parameter(constructor, index++, forms);
            for (Place other : List.of(parameter, Place.result(component.accessor, forms))) {
                open(other);
                connect(field, other);
            }
        }
    }

    private void tieOverrides(JCCompilationUnit unit) {
        new TreeScanner() {
            @Override
            public void visitClassDef(JCClassDecl tree) {
                if (tree.sym != null) {
                    for (Symbol member : tree.sym.members().getSymbols()) {
                        if (member instanceof MethodSymbol method && (method.flags() & Flags.STATIC) == 0) {
                            tieToOverridden(method, tree.sym);
                        }
                    }
                }
                super.visitClassDef(tree);
            }
        }.scan(unit);
    }

    private void tieToOverridden(MethodSymbol method, ClassSymbol owner) {
        for (Type supertype : types.closure(owner.type)) {
            for (Symbol member : supertype.tsym.members().getSymbolsByName(method.name)) {
                if (member instanceof MethodSymbol inherited && inherited != method
                        && method.overrides(inherited, owner, types, false)) {
                    tie(Place.result(method, forms), Place.result(inherited, forms));
                    for (int index = 0; index < method.params().size(); index++) {
                        Place own = Place.parameter(method, index, forms);
                        Place other = Place.parameter(inherited, index, forms);
                        connect(other, own);
                        tie(own, other);
                    }
                }
            }
        }
    }

    /** An override keeps the forms (N3), so a plain V that the user wrote on either side closes the other. */
    private void tie(Place own, Place inherited) {
        if (!forms.isValueType(own.type()) || !forms.isValueType(inherited.type())) {
            return;
        }
        connect(own, inherited);
        if (isFixedPlain(own) || isFixedPlain(inherited)) {
            open.remove(own.symbol());
            open.remove(inherited.symbol());
        }
    }

    private boolean isFixedPlain(Place place) {
        return place.plain() && !open.contains(place.symbol());
    }
}
