// The VM refuses modules that claim what is reserved or taken, and exports of packages that a module does not have.

import java.lang.constant.ClassDesc;
import java.lang.classfile.ClassFile;
import java.lang.module.*;
import java.util.*;

public class ModuleDefinitions {
    static class Loader extends ClassLoader {
        void defineClassIn(String packageName) {
            byte[] bytes = ClassFile.of().build(ClassDesc.of(packageName, "Early"), builder -> {});
            defineClass(null, bytes, 0, bytes.length);
        }
    }

    static ModuleLayer.Controller define(ClassLoader loader, String name, String... packages) {
        var reference = new ModuleReference(ModuleDescriptor.newModule(name).packages(Set.of(packages)).build(), null) {
            public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        var finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String wanted) {
                return wanted.equals(name) ? Optional.of(reference) : Optional.empty();
            }

            public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        ModuleLayer boot = ModuleLayer.boot();
        Configuration graph = boot.configuration().resolve(finder, ModuleFinder.of(), Set.of(name));
        return ModuleLayer.defineModules(graph, List.of(boot), _ -> loader);
    }

    static void attempt(String what, Runnable step) {
        try {
            step.run();
            IO.println(what + ": done");
        } catch (RuntimeException e) {
            IO.println(what + ": " + e.getClass().getSimpleName());
        }
    }

    public static void main(String[] args) {
        Loader loader = new Loader();
        attempt("another java.base", () -> define(loader, "java.base", "base"));
        attempt("package java", () -> define(loader, "app", "java"));
        attempt("under java", () -> define(loader, "app", "one", "java.mine"));
        attempt("beside java", () -> define(loader, "app", "one", "javax.mine", "javanese"));
        attempt("same name", () -> define(loader, "app", "two"));
        attempt("same package", () -> define(loader, "other", "two", "one"));
        attempt("nothing left of refusals", () -> define(loader, "other", "two"));
        attempt("same in another loader", () -> define(new Loader(), "app", "one"));
        loader.defineClassIn("early");
        attempt("package of a loaded class", () -> define(loader, "late", "early"));

        ModuleLayer.Controller controller = define(loader, "library", "inner");
        Module library = controller.layer().findModule("library").get(), mine = ModuleDefinitions.class.getModule();
        attempt("export", () -> controller.addExports(library, "inner", mine));
        attempt("export of another's", () -> controller.addExports(library, "one", mine));
        attempt("opening of nothing", () -> controller.addOpens(library, "absent", mine));
        attempt("read", () -> controller.addReads(library, mine));
    }
}

//> another java.base: LayerInstantiationException
//> package java: LayerInstantiationException
//> under java: LayerInstantiationException
//> beside java: done
//> same name: LayerInstantiationException
//> same package: LayerInstantiationException
//> nothing left of refusals: done
//> same in another loader: done
//> package of a loaded class: LayerInstantiationException
//> export: done
//> export of another's: IllegalArgumentException
//> opening of nothing: IllegalArgumentException
//> read: done
