//! The plugin against a JDK that is not quite the one it was written for.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use support::project::{Project, expect_output};
use support::{Outcome, run};

const PROGRAM: &str = "_ByValue record Unit() {} void main() { IO.println(new Unit() == new Unit()); }";

/// Copies a class of javac to `patch`, with one name in it changed for another of the same length.
const RENAMER: &str = r#"void main(String[] words) throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of(URI.create("jrt:/jdk.compiler/" + words[0])));
    String text = new String(bytes, StandardCharsets.ISO_8859_1).replace(words[1], words[2]);
    Files.createDirectories(Path.of("patch", words[0]).getParent());
    Files.writeString(Path.of("patch", words[0]), text, StandardCharsets.ISO_8859_1);
}"#;

/// Makes `jdk` in the project: the real JDK, except that one tool gets these arguments first.
fn make_jdk(project: &Project, altered_tool: &str, arguments: &str) {
    let real = byval::jdk::locate().unwrap();
    for tool in ["java", "javac", "jar"] {
        let first = if tool == altered_tool { arguments } else { "" };
        let script = format!("jdk/bin/{tool}");
        project.write(&script, format!("#!/bin/sh\nexec '{}/bin/{tool}' {first} \"$@\"\n", real.display()));
        fs::set_permissions(project.path(&script), Permissions::from_mode(0o755)).unwrap();
    }
    symlink(real.join("lib"), project.path("jdk/lib")).unwrap();
    fs::copy(real.join("release"), project.path("jdk/release")).unwrap();
}

fn run_with_that_jdk(project: &Project, line: &str) -> Outcome {
    run(project.command(line).env("JAVA_HOME", project.path("jdk")).env("XDG_CACHE_HOME", project.path("cache")))
}

#[track_caller]
fn expect_blame(project: &Project, line: &str, cause: &str) {
    let outcome = run_with_that_jdk(project, line);
    let blame = format!("JDK in {}", project.path("jdk").canonicalize().unwrap().display());
    assert!(outcome.status == Some(1) && outcome.stderr.contains(&blame), "{outcome:?}");
    assert!(outcome.stderr.contains(cause), "{outcome:?}");
}

#[test]
fn the_plugin_draws_no_warning() {
    let project = Project::new(&[]);
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/frontend/java/byval");
    let mut javac = project.jdk_command("javac", "-Xlint:all -Werror -proc:none -d classes");
    let opens = run(&mut project.command("jar --jvm-options")).stdout;
    javac.args(opens.replace("--add-opens", "--add-exports").split_whitespace());
    for package in ["", "javac", "launcher"] {
        let files = fs::read_dir(sources.join(package)).unwrap().map(|entry| entry.unwrap().path());
        javac.args(files.filter(|path| path.is_file()));
    }
    let outcome = run(&mut javac);
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""));
}

#[test]
fn a_new_warning_stops_nobody() {
    let project = Project::new(&[("Main.java", PROGRAM), ("Raw.java", "class Raw { java.util.List list; }")]);
    make_jdk(&project, "javac", &format!("-Xlint:rawtypes '{}'", project.path("Raw.java").display()));
    expect_output(run_with_that_jdk(&project, "run Main.java"), "true");
}

#[test]
fn a_jdk_that_cannot_build_the_plugin_is_named() {
    let project = Project::new(&[("Main.java", PROGRAM)]);
    make_jdk(&project, "javac", "--limit-modules java.base");
    expect_blame(&project, "run Main.java", "cannot build the compiler plugin");
}

#[test]
fn a_jdk_that_cannot_run_the_plugin_is_named() {
    let project = Project::new(&[("Main.java", PROGRAM), ("Renamer.java", RENAMER)]);
    project
        .jdk_tool("java", "Renamer.java com/sun/tools/javac/jvm/ClassReader.class attributeReaders attributeParsers");
    make_jdk(&project, "java", &format!("--patch-module 'jdk.compiler={}'", project.path("patch").display()));
    for line in ["run Main.java", "compile -d classes Main.java"] {
        expect_blame(&project, line, "the ByValue plugin does not fit the javac of JDK 25");
    }
}

#[test]
fn the_javac_of_another_release_hears_which_one_is_needed() {
    let project = Project::new(&[("Main.java", PROGRAM)]);
    project.prints("jar byval.jar", "");
    project.jdk_tool("jar", "xf byval.jar byval/javac/ByValuePlugin.class");
    let entry = fs::read(project.path("byval/javac/ByValuePlugin.class")).unwrap();
    assert_eq!(entry[6..8], [0, 52], "every JDK must be able to load it");

    let pretender = r#"void main() {
        System.setProperty("java.specification.version", "17");
        com.sun.tools.javac.Main.compile(new String[] {"-cp", "byval.jar", "Main.java"});
    }"#;
    project.write("tool/Pretender.java", pretender);
    let outcome = run(&mut project.jdk_command("java", "tool/Pretender.java"));
    assert!(outcome.stderr.contains("the ByValue plugin needs the javac of JDK 25, not that of JDK"), "{outcome:?}");
}
