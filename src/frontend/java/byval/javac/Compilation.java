package byval.javac;

import com.sun.tools.javac.code.Symtab;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.util.Names;

/** What the passes of one compilation share. */
record Compilation(Forms forms, Problems problems, Trees trees, Markers markers, GeneratedCode generated) {
    Types types() {
        return trees.types;
    }

    Names names() {
        return trees.names;
    }

    Symtab symbols() {
        return trees.symbols;
    }
}
