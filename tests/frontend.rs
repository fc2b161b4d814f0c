//! The compiler beyond single files: separate compilation, build tools, source programs as people save them, and the
//! cache.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::SystemTime;

use support::project::{Project, expect_output};
use support::run;

const LIBRARY: &str = r#"package lib;
import byval.Boxed;
public class Library {
    public static _ByValue class Point {
        public int x;
        public Point(int x) { this.x = x; }
        public _ByValue class Near { public Point to; public Near(Point to, @Boxed Point hint) { this.to = to; } }
    }
    private static _ByValue class Hidden { int n; private Hidden(int n) { this.n = n; } }
    public static Hidden hidden() { return new Hidden(3); }
    public static Hidden[] unset = new Hidden[1];
    public static @Boxed Point maybe;
    protected Point kept;
    protected Point pick(Point value, @Boxed Point box) { return box == null ? value : box; }
}"#;

const CLIENT: &str = r#"import lib.Library;
public class Main extends Library {
    class Inner { Object next() { return kept = pick(new Point(kept.x + 1), maybe); } }
    public static void main(String[] args) {
        Object box = hidden();
        Point point = __MakeValue(4);
        System.out.println(box + " " + (hidden() == box) + " " + (hidden() == unset[0]) + " " + point.new Near(point, null)
                + " " + new Main().new Inner().next());
    }
}"#;

const CLIENT_OUTPUT: &str = "Hidden[n=3] true false Near[to=Point[x=4]] Point[x=1]";

/// Prints the folder that its classes came from, which tells a cached run from a fresh one, and then `Text.TEXT`.
const TELLING: &str = r#"import java.util.*;
class Main {
    public static void main(String[] args) {
        System.out.println(System.getProperty("java.class.path").split(":")[0]);
        System.out.println(Text.TEXT + " " + Stack.class.getName());
    }
}"#;

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = PathBuf::from(path.file_name().unwrap());
        if path.is_dir() {
            files.extend(files_under(&path).into_iter().map(|(inner, bytes)| (name.join(inner), bytes)));
        } else {
            files.insert(name, fs::read(path).unwrap());
        }
    }
    files
}

fn text_class(text: &str) -> String {
    format!("class Text {{ static final String TEXT = \"{text}\"; }}")
}

/// Runs `TELLING`, checks what it says, and returns the folder of its classes.
#[track_caller]
fn classes_of_run(project: &Project, line: &str, expected: &str) -> PathBuf {
    let outcome = run(&mut project.command(line));
    let (classes, text) = outcome.stdout.trim_end().split_once('\n').unwrap_or_else(|| panic!("{outcome:?}"));
    assert_eq!(text, expected);
    classes.into()
}

#[test]
fn clients_compile_against_folders_and_jars_for_any_release() {
    let project = Project::new(&[("lib/Library.java", LIBRARY), ("app/Main.java", CLIENT)]);
    for options in ["-g -parameters", "--release 8 -g:none"] {
        project.prints(&format!("compile -Xlint:all,-options -Werror {options} -d library lib/Library.java"), "");
        project.jdk_tool("jar", "cf library.jar -C library .");
        for library in ["library", "library.jar"] {
            project.prints(&format!("compile {options} -cp {library} -d client app/Main.java"), "");
            project.prints(&format!("-cp client:{library} Main"), CLIENT_OUTPUT);
            project.prints(&format!("run --boxed -cp client:{library} Main"), CLIENT_OUTPUT);
        }
    }
}

#[test]
fn forms_are_read_from_class_files() {
    let project = Project::new(&[("lib/Library.java", LIBRARY)]);
    project.prints("compile -d library lib/Library.java", "");
    for (member, message) in [
        ("void f() { kept = null; }", "a value cannot be null"),
        ("void f() { kept.new Near(null, null); }", "a value cannot be null"),
        ("boolean f() { return hidden() == null; }", "a value is never null"),
        ("protected Point pick(Point a, Point b) { return a; }", "parameter 2 is `@Boxed Point`"),
        ("static class Sub extends Point { Sub() { super(1); } }", "cannot extend value class Point"),
    ] {
        project.write("app/Bad.java", format!("class Bad extends lib.Library {{\n{member}\n}}"));
        project.fails("compile -cp library -d client app/Bad.java", 1, message);
    }
}

#[test]
fn an_unknown_format_version_is_refused_by_name() {
    let project =
        Project::new(&[("Unit.java", "_ByValue record Unit() {}"), ("app/User.java", "class User { Unit u; }")]);
    project.prints("compile -d library Unit.java", "");
    let mut class = fs::read(project.path("library/Unit.class")).unwrap();
    // The attribute's length and body: no other attribute of this class ends so.
    let version = class.windows(6).rposition(|bytes| bytes == [0, 0, 0, 2, 0, 1]).unwrap();
    class[version + 5] = 3;
    project.write("library/Unit.class", class);
    project.fails("compile -cp library -d client app/User.java", 1, "byval.Version");
}

#[test]
fn source_without_values_compiles_as_with_plain_javac() {
    let project = Project::new(&[]);
    // The plugin's own sources are the largest body of ordinary Java at hand.
    let sources = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/frontend/java"));
    let mut arguments = Vec::new();
    for (path, text) in sources.iter().filter(|(path, _)| path.extension() == Some("java".as_ref())) {
        project.write(path.to_str().unwrap(), text);
        arguments.push(path.display().to_string());
    }
    for package in ["api", "code", "comp", "file", "jvm", "main", "parser", "tree", "util"] {
        arguments.push(format!("--add-exports=jdk.compiler/com.sun.tools.javac.{package}=ALL-UNNAMED"));
    }
    let line = format!("-g -parameters -proc:none {}", arguments.join(" "));
    project.jdk_tool("javac", &format!("-d plain {line}"));
    project.prints(&format!("compile -d ours {line}"), "");
    assert!(files_under(&project.path("plain")) == files_under(&project.path("ours")));
}

#[test]
fn annotations_are_written_only_for_source_that_uses_them() {
    let project = Project::new(&[("A.java", "_ByValue record A() {}"), ("B.java", "class B { @byval.Boxed A a; }")]);
    project.prints("compile -d first A.java", "");
    assert!(!project.path("first/byval").exists());
    project.prints("compile -d second A.java B.java", "");
    assert!(project.path("second/byval/Boxed.class").exists());
}

#[test]
fn a_folder_stands_for_its_sources() {
    let project =
        Project::new(&[("src/lib/Library.java", LIBRARY), ("src/Main.java", CLIENT), ("src/.old/Main.java", "stale")]);
    project.write("classes/Stray.java", "stale");
    project.prints("compile -J-Xmx256m -d classes -cp classes --release=21 src", "");
    project.prints("-cp classes Main", CLIENT_OUTPUT);
}

#[test]
fn plain_javac_needs_the_plugin_and_says_so() {
    let source = "@byval.ByValue record Main(int n) { static void main() { IO.println(new Main(1) == new Main(1)); } }";
    let project = Project::new(&[("Main.java", source)]);
    project.prints("jar lib/byval.jar", "");
    let access = run(&mut project.command("jar --javac-options")).stdout;
    project.jdk_tool("javac", &format!("{access} -Xlint:all -Werror -cp lib/byval.jar -d flat Main.java"));
    project.prints("-cp flat Main", "true");
    expect_output(run(&mut project.jdk_command("java", "-cp flat Main")), "true");

    let closed = run(&mut project.jdk_command("javac", "-cp lib/byval.jar -d closed Main.java"));
    assert!(closed.status == Some(1) && closed.stderr.contains("byval jar --javac-options"), "{closed:?}");
    project.jdk_tool("jar", "xf lib/byval.jar byval/ByValue.class");
    project.jdk_tool("javac", "-d unmarked Main.java");
    project.fails("-cp unmarked Main", 1, "marked @ByValue but was compiled without byval's javac plugin");
    project.prints("jar --jvm-options", include_str!("../samples/maven/.mvn/jvm.config").trim_end());
}

#[test]
fn modules_and_annotation_processors_may_use_values() {
    let generator = r#"import module java.compiler;
        @SupportedAnnotationTypes("*")
        public class Generator extends AbstractProcessor {
            boolean done;
            public SourceVersion getSupportedSourceVersion() { return SourceVersion.latest(); }
            public boolean process(java.util.Set<? extends TypeElement> annotations, RoundEnvironment round) {
                if (done) return false;
                try (var out = processingEnv.getFiler().createSourceFile("app.Made").openWriter()) {
                    out.write("package app; _ByValue record Made(Main main) {}");
                } catch (java.io.IOException e) { throw new Error(e); }
                return done = true;
            }
        }"#;
    let main = "package app; @byval.ByValue class Main {
        int n; Main(int n) { this.n = n; }
        static void main() { Made[] made = new Made[1]; IO.println(made[0] + \" \" + (made[0].main() == new Main(0))); }
    }";
    let project = Project::new(&[
        ("Generator.java", generator),
        ("src/module-info.java", "module app { requires static byval; }"),
        ("src/app/Main.java", main),
    ]);
    project.prints("jar byval.jar", "");
    project.prints("compile -d tools Generator.java", "");
    project.prints("compile -p byval.jar --processor-path tools -processor Generator -d mods/app src", "");
    project.prints("-p mods -m app/app.Main", "Made[main=Main[n=0]] true");
}

#[test]
fn errors_have_a_caret_and_say_what_to_write() {
    let project = Project::new(&[("Jep.java", "class Jep {\n\tpublic value class P {}\n}")]);
    let message = "Jep.java:2: error: `value` is the modifier of JEP 401, whose rules differ; write `_ByValue` instead";
    project.fails("run Jep.java", 1, &format!("{message}\n\tpublic value class P {{}}\n\t       ^"));
    project.write("Null.java", "_ByValue record P() { static P p = null; }");
    project.fails("run Null.java", 1, &format!("static P p = null; }}\n{}^", " ".repeat(35)));
    project.write("Idle.java", "class Idle {}");
    project.fails("run Idle.java", 1, "no class to run");
}

#[test]
fn source_programs_run_as_people_save_them() {
    let body = "_ByValue record P(int x) {}\nvoid main() { IO.println(new P(1) == new P(1)); }\n";
    let project = Project::new(&[
        ("Windows.java", &format!("\u{feff}{}", body.replace('\n', "\r\n"))),
        ("Script.java", &format!("#!/usr/bin/env byval\n{body}")),
        ("a b/é/App.java", "package é;\nclass Other {}\npublic class App { void main() { IO.println(new Ü(2)); } }"),
        ("a b/é/Ü.java", "package é;\n_ByValue record Ü(int n) {}"),
    ]);
    project.prints("run Windows.java", "true");
    project.prints("run Script.java", "true");
    for locale in ["C.UTF-8", "C"] {
        let mut command = project.command("run -Dstdout.encoding=UTF-8");
        expect_output(run(command.arg("a b/é/App.java").env("LC_ALL", locale)), "Ü[n=2]");
    }
}

#[test]
fn lines_are_counted_however_a_file_is_saved() {
    let clean = "// _ByValue class\n\t\\u005FByValue record P(int x) {}\nvoid main() {\n\tthrow new Error(\"_ByValue \" + new P(1)); }";
    let project = Project::new(&[]);
    for (start, line_end, line) in
        [("", "\n", 4), ("\u{feff}", "\r\n", 4), ("", "\r", 4), ("#!/bin/byval\n", "\r\n", 5)]
    {
        project.write("Saved.java", format!("{start}{clean}").replace('\n', line_end));
        project.fails("run Saved.java", 1, &format!("_ByValue P[x=1]\n\tat Saved.main(Saved.java:{line})"));
    }
}

#[test]
fn another_encoding_must_be_named() {
    let text = "void main() { IO.println((int) 'é'); }";
    let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::new(&[]);
    for (bytes, encoding) in [(latin, "ISO-8859-1"), (wide, "UTF-16LE")] {
        project.write("Main.java", bytes);
        project.fails("run Main.java", 1, "name its encoding with `-encoding`");
        project.prints(&format!("run -encoding {encoding} Main.java"), "233");
    }
}

#[test]
fn a_script_may_have_any_name() {
    let project = Project::new(&[]);
    for (name, options, class) in [("my-script", "", "my_script"), ("2.jsh", "--source 25 -ea", "Main_2_jsh")] {
        project.write(name, "#!/usr/bin/env byval\nvoid main(String[] words) { throw new Error(words[0]); }");
        // As the kernel would start it.
        let outcome = run(project.command("").args([options, name, "word"].iter().filter(|word| !word.is_empty())));
        assert!(outcome.stderr.contains(&format!("Error: word\n\tat {class}.main({name}:2)")), "{outcome:?}");
    }
}

#[test]
fn the_extension_of_a_source_may_be_in_capitals() {
    let source = "class Other {} _ByValue record Money() { static void main() { IO.println(new Money()); } }";
    let project = Project::new(&[("Money.JAVA", source), ("Short.Java", "void main() { IO.println(getClass()); }")]);
    project.prints("Money.JAVA", "Money[]");
    project.prints("run Short.Java", "class Short");
    assert!(run(&mut project.command("layout Money.JAVA")).stdout.contains("Money"));
    project.fails("compile -d classes Money.JAVA", 2, "only files whose names end in `.java`");
    project.fails("acme.Java", 1, "Could not find or load main class acme.Java");
}

#[test]
fn siblings_that_are_only_named_are_compiled_when_asked_for() {
    let main = r#"package p;
        interface Shape { int sides(); }
        class Main {
            static void main(String[] names) throws Exception {
                if (names.length > 0) Class.forName(names[0]);
                IO.println(((Shape) Class.forName("p.Late$Square").getDeclaredConstructor().newInstance()).sides());
                IO.println(java.util.ServiceLoader.load(Runnable.class).findFirst().get());
            }
        }"#;
    let late = "package p; class Late { static class Square implements Shape { public int sides() { return new Count().n; } } }";
    let project = Project::new(&[
        ("src/p/Main.java", main),
        ("src/p/Broken.java", "package p; class Broken { int n = null; }"),
        ("src/q/Job.java", "package q; public _ByValue record Job() implements Runnable { public void run() {} }"),
        ("src/META-INF/services/java.lang.Runnable", "q.Job"),
    ]);
    for sides in [4, 5] {
        project.write("src/p/Late.java", format!("{late} _ByValue class Count {{ int n = {sides}; }}"));
        project.prints("run src/p/Main.java", &format!("{sides}\nJob[]"));
    }
    project.fails("run src/p/Main.java p.Broken", 1, "Broken.java:1: error:");
    project.fails("run src/p/Main.java p.Absent", 1, "ClassNotFoundException: p.Absent");
}

#[test]
fn the_cache_is_renewed_only_when_an_input_changes() {
    let project = Project::new(&[("Main.java", TELLING), ("Text.java", &text_class("one"))]);
    let first = classes_of_run(&project, "run Main.java", "one java.util.Stack");
    project.write("Unrelated.java", "class Unrelated {}");
    project.write("Text.java", text_class("one"));
    assert_eq!(classes_of_run(&project, "run Main.java", "one java.util.Stack"), first);
    project.write("Text.java", text_class("two"));
    classes_of_run(&project, "run Main.java", "two java.util.Stack");
    project.write("Stack.java", "class Stack {}");
    classes_of_run(&project, "run Main.java", "two Stack");
}

#[test]
fn the_cache_follows_the_class_path() {
    let project = Project::new(&[("app/Main.java", TELLING)]);
    for text in ["one", "two"] {
        project.write("Text.java", text_class(text));
        project.prints("compile -d library Text.java", "");
        project.jdk_tool("jar", "cf jars/library.jar -C library .");
        for line in ["run -cp library app/Main.java", "run -cp jars/* app/Main.java"] {
            let expected = format!("{text} java.util.Stack");
            assert_eq!(classes_of_run(&project, line, &expected), classes_of_run(&project, line, &expected));
        }
    }
}

#[test]
fn the_cache_follows_the_module_path() {
    let project = Project::new(&[
        ("app/Main.java", &format!("import lib.Text;\n{TELLING}")),
        ("lib/module-info.java", "module lib { exports lib; }"),
    ]);
    for text in ["one", "two"] {
        project
            .write("lib/lib/Text.java", format!("package lib; public interface Text {{ String TEXT = \"{text}\"; }}"));
        project.prints("compile -d mods/lib lib", "");
        classes_of_run(&project, "run -p mods --add-modules lib app/Main.java", &format!("{text} java.util.Stack"));
    }
}

#[test]
fn classes_that_could_not_be_written_are_not_kept() {
    let source = format!("void main() {{ IO.println(\"{}\".length()); }}", "x".repeat(9000));
    let project = Project::new(&[("Main.java", &source)]);
    assert_eq!(run(&mut project.command("jar")).status, Some(0));
    // A limit on the size of files stands for a full disk.
    let outcome = run(&mut project.shell("trap '' XFSZ; ulimit -f 4; byval Main.java"));
    assert!(outcome.status == Some(1) && outcome.stderr.contains("File too large"), "{outcome:?}");
    project.prints("run Main.java", "9000");
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let project = Project::new(&[("Main.java", "void main() { IO.println(7); }"), ("Wrong.java", "wrong")]);
    for (line, status) in [("run Wrong.java", 1), ("Absent.java", 2), ("completions zsh", 1), ("run Main.java", 0)] {
        let (_, pipe) = io::pipe().unwrap();
        let outcome = project.command(line).stdout(pipe.try_clone().unwrap()).stderr(pipe).status().unwrap();
        assert_eq!(outcome.code(), Some(status), "{line}");
    }
    project.prints("run Main.java", "7");
}

#[test]
fn a_cache_that_cannot_be_written_gives_way_to_a_private_one() {
    let project = Project::new(&[]);
    fs::create_dir_all(project.path("cache/byval")).unwrap();
    fs::set_permissions(project.path("cache/byval"), Permissions::from_mode(0o500)).unwrap();
    let mut command = project.command("jdk --stand-in");
    let outcome = run(command.env("XDG_CACHE_HOME", project.path("cache")).env("TMPDIR", project.path("tmp")));
    let cache = Path::new(outcome.stdout.trim_end()).parent().unwrap_or_else(|| panic!("{outcome:?}"));
    assert!(cache.starts_with(project.path("tmp")), "{outcome:?}");
    assert_eq!(fs::metadata(cache).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_damaged_entry_is_compiled_again() {
    let project = Project::new(&[("Main.java", TELLING), ("Text.java", &text_class("one"))]);
    let mut classes = classes_of_run(&project, "run Main.java", "one java.util.Stack");
    for damaged in ["Main.class", "../manifest.json"] {
        fs::write(classes.join(damaged), "damaged").unwrap();
        let renewed = classes_of_run(&project, "run Main.java", "one java.util.Stack");
        assert_ne!(std::mem::replace(&mut classes, renewed), classes);
    }
}

#[test]
fn a_new_cache_survives_a_kill_a_crowd_and_damage() {
    let project = Project::new(&[("Main.java", "void main() { IO.println(7); }")]);
    let cache = project.path("cache/byval");
    let command = |line| {
        let mut command = project.command(line);
        command.env("XDG_CACHE_HOME", project.path("cache"));
        command
    };
    let started = |kind: &str| {
        let entries = fs::read_dir(&cache).into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut entries = entries.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with(kind));
        // The first file is the lock.
        entries.find(|path| fs::read_dir(path).unwrap().count() > 1)
    };

    for (kind, line, output) in [("plugin-", "compile -d classes Main.java", ""), ("program-", "run Main.java", "7")] {
        let mut killed = command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while started(kind).is_none() && killed.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        killed.kill().unwrap();
        killed.wait().unwrap();
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| expect_output(run(&mut command(line)), output));
            }
        });
    }
    assert_eq!(fs::metadata(&cache).unwrap().permissions().mode() & 0o777, 0o700);

    fs::write(started("plugin-").unwrap().join("byval-plugin.jar"), "damaged").unwrap();
    expect_output(run(&mut command("compile -d classes Main.java")), "");
}

#[test]
fn old_entries_are_removed_unless_a_process_uses_them() {
    let project = Project::new(&[
        ("Waits.java", "void main() { IO.println(\"ready\"); IO.readln(); }"),
        ("First.java", "void main() {}"),
        ("Second.java", "void main() {}"),
    ]);
    let command = |line: &str| {
        let mut command = project.command(line);
        command.env("XDG_CACHE_HOME", project.path("cache"));
        command
    };
    let entries = || -> Vec<PathBuf> {
        fs::read_dir(project.path("cache/byval")).unwrap().map(|entry| entry.unwrap().path()).collect()
    };
    let age_all = || {
        for entry in entries() {
            File::open(entry).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
    };

    let mut waiting = command("Waits.java").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(waiting.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    let in_use = entries();
    age_all();
    // Making an entry is the occasion for removing others. This command needs no `java.home`.
    let failed = run(&mut command("compare First.java --html absent/page.html"));
    assert!(failed.stderr.contains("absent/page.html") && entries().len() == in_use.len() + 1, "{failed:?}");
    assert!(in_use.iter().all(|entry| entry.exists()));

    drop(waiting.stdin.take());
    assert!(waiting.wait().unwrap().success());
    age_all();
    run(&mut command("compare Second.java --html absent/page.html"));
    assert_eq!(entries().len(), 2, "only the plugin and the new program are left: {:?}", entries());
}
