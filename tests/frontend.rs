//! The compiler beyond single files: separate compilation, source programs as people save them, and the cache.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;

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
    class[version + 5] = 2;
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
fn errors_have_a_caret_and_say_what_to_write() {
    let project = Project::new(&[("Jep.java", "class Jep {\n\tpublic value class P {}\n}")]);
    let message = "Jep.java:2: error: `value` is the modifier of JEP 401, whose rules differ; write `_ByValue` instead";
    project.fails("run Jep.java", 1, &format!("{message}\n\tpublic value class P {{}}\n\t       ^"));
    project.write("Null.java", "_ByValue record P() { static P p = null; }");
    project.fails("run Null.java", 1, &format!("static P p = null; }}\n{}^", " ".repeat(35)));
    project.write("Latin.java", b"void main() { IO.println(\"caf\xe9\"); }");
    project.fails("run Latin.java", 1, "-encoding");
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
    expect_output(
        run(project.command("run -Dstdout.encoding=UTF-8").arg("a b/é/App.java").env("LC_ALL", "C.UTF-8")),
        "Ü[n=2]",
    );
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
    let plugin = || {
        let entries = fs::read_dir(&cache).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries.into_iter().find(|path| path.file_name().unwrap().to_string_lossy().starts_with("plugin-"))
    };

    let mut killed = command("run Main.java").stdout(Stdio::null()).spawn().unwrap();
    while plugin().is_none() && killed.try_wait().unwrap().is_none() {
        thread::yield_now();
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| expect_output(run(&mut command("run Main.java")), "7"));
        }
    });
    assert_eq!(fs::metadata(&cache).unwrap().permissions().mode() & 0o777, 0o700);

    fs::write(plugin().unwrap().join("byval-plugin.jar"), "damaged").unwrap();
    expect_output(run(&mut command("compile -d classes Main.java")), "");
}
