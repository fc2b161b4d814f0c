//! Classes that ProGuard has shrunk, renamed or optimized: they give the right results, or are refused with the cure.
//!
//! The tests are listed as ignored unless `proguard` is on the `PATH`.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::process::{Command, ExitCode};
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Trial};
use support::project::{Project, expect_output};
use support::run;

const OUTPUT: &str = "Point[x=4, y=0] Line[from=Point[x=0, y=0], hint=null] true\ntrue false\ntrue 2";

/// What the program needs on any JVM.
const OWN_RULES: &str =
    "-dontwarn byval.* -keep class Main { public static void main(java.lang.String[]); volatile <fields>; }";

const KEEP_RULES: &str = "-dontoptimize -keepattributes byval.* -keepclassmembers class * { *** byval$*(...); }";

#[derive(Clone, Copy)]
enum Verdict {
    Flat,
    Boxed,
    /// With this cause, and with the keep rules.
    Refused(&'static str),
}

const CASES: [(&str, &str, Verdict); 12] = [
    ("the keep rules", KEEP_RULES, Verdict::Flat),
    ("no attribute kept", "", Verdict::Boxed),
    ("renamed markers", "-dontoptimize -dontshrink -keepattributes *", Verdict::Refused("byval$same")),
    ("inlined markers", "-dontobfuscate -dontshrink -optimizations method/inlining/*", Verdict::Flat),
    ("every optimization", "-keepattributes *", Verdict::Refused("ClassFormatError")),
    (
        "fields made assignable",
        "-dontobfuscate -optimizations !method/removal/parameter",
        Verdict::Refused("has an instance field that is not final"),
    ),
    (
        "a removed parameter",
        "-dontobfuscate -optimizations method/removal/parameter",
        Verdict::Refused("byval.FlatSignature was written for other parameters"),
    ),
    (
        "only annotations kept",
        "-keepattributes *Annotation* -keep class byval.*",
        Verdict::Refused("it is marked @ByValue"),
    ),
    (
        "no byval.Version",
        "-dontoptimize -keepattributes !byval.Version,byval.*",
        Verdict::Refused("in a class without byval.Version"),
    ),
    (
        "no byval.Value",
        "-dontoptimize -keepattributes !byval.Value,byval.*",
        Verdict::Refused("was a value class when its client was compiled"),
    ),
    (
        "no byval.Flat",
        "-dontoptimize -keepattributes !byval.Flat,byval.* -keepclassmembers class * { *** byval$*(...); }",
        Verdict::Refused("has no byval.Flat attribute"),
    ),
    (
        "no byval.FlatSignature",
        "-dontoptimize -keepattributes !byval.FlatSignature,byval.* -keepclassmembers class * { *** byval$*(...); }",
        Verdict::Flat,
    ),
];

fn main() -> ExitCode {
    let lacks_proguard = Command::new("proguard").output().is_err();
    // The trials own it, so that its folder goes with the last of them.
    let project = Arc::new(OnceLock::new());
    let mut trials = vec![Trial::test("the specification gives the keep rules", || {
        assert!(include_str!("../spec/class-format.md").replace('\n', " ").contains(KEEP_RULES));
        Ok(())
    })];
    for (name, rules, verdict) in CASES {
        let project = Arc::clone(&project);
        let trial = Trial::test(name, move || {
            check(project.get_or_init(compiled), &name.replace(' ', "-"), rules, verdict);
            Ok(())
        });
        trials.push(trial.with_ignored_flag(lacks_proguard));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn compiled() -> Project {
    let project = Project::new(&[
        ("Main.java", include_str!("rewriting/Main.java")),
        ("OldLibrary.java", include_str!("rewriting/OldLibrary.java")),
    ]);
    project.prints("compile --release 11 -d classes Main.java", "");
    project.jdk_tool("java", "OldLibrary.java library");
    project
}

fn check(project: &Project, name: &str, rules: &str, verdict: Verdict) {
    let files = format!("-injars classes -outjars {name}.jar -libraryjars library");
    let proguard = run(Command::new("proguard").current_dir(&project.0).args([&files, OWN_RULES, rules]));
    assert_eq!(proguard.status, Some(0), "{proguard:?}");

    let line = format!("-cp {name}.jar Main");
    expect_output(run(&mut project.jdk_command("java", &line)), &format!("{OUTPUT}\nboxed"));
    let outcome = run(&mut project.command(&line));
    match verdict {
        Verdict::Flat => expect_output(outcome, &format!("{OUTPUT}\nflat")),
        Verdict::Boxed => expect_output(outcome, &format!("{OUTPUT}\nboxed")),
        Verdict::Refused(cause) => {
            assert!(outcome.status == Some(1) && OUTPUT.starts_with(&outcome.stdout), "{outcome:?}");
            assert!(outcome.stderr.contains(cause) && outcome.stderr.contains(KEEP_RULES), "{outcome:?}");
        }
    }
}
