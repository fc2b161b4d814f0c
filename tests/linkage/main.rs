//! Class files that no compiler would write, or that were compiled apart: each gets a `LinkageError` that says why.

mod access;
#[expect(dead_code, reason = "each test crate uses a part of it")]
#[path = "../support/mod.rs"]
mod support;
mod values;
mod verifier;

use std::fs;
use std::path::PathBuf;

use byval::classfile::{AccessFlags, ClassWriter, CodeWriter, FlatMarks, OBJECT, Opcode};
use support::{Outcome, byval, run};
use tempfile::TempDir;

const PUBLIC: AccessFlags = AccessFlags::PUBLIC;
const STATIC: AccessFlags = AccessFlags::PUBLIC.union(AccessFlags::STATIC);

/// A public class under construction.
fn class(name: &str, super_name: &str) -> ClassWriter {
    ClassWriter::new(PUBLIC, name, super_name, &[])
}

/// Adds a method without flat positions.
fn method(
    class: &mut ClassWriter,
    flags: AccessFlags,
    name: &str,
    descriptor: &str,
    body: impl FnOnce(&mut CodeWriter),
) {
    class.method(flags, name, descriptor, FlatMarks::default(), body);
}

/// A folder of class files.
struct Classes(TempDir);

impl Classes {
    fn new() -> Classes {
        Classes(tempfile::tempdir().unwrap())
    }

    fn path(&self, class: &str) -> PathBuf {
        self.0.path().join(format!("{class}.class"))
    }

    fn add(&self, name: &str, class: &ClassWriter) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), class.finish().unwrap()).unwrap();
        self
    }

    /// Adds a class `Main` that knows values, and whose `main` runs `body`.
    fn with_main(&self, body: impl FnOnce(&mut CodeWriter)) -> &Self {
        let mut main = class("Main", OBJECT);
        method(main.knows_values(), STATIC, "main", "([Ljava/lang/String;)V", |code| {
            body(code);
            code.op(Opcode::Return);
        });
        self.add("Main", &main)
    }

    /// Compiles one source file against the classes that are here, and leaves only its classes.
    fn compile(&self, name: &str, source: &str) -> &Self {
        let sources = tempfile::tempdir().unwrap();
        let file = sources.path().join(format!("{name}.java"));
        fs::write(&file, source).unwrap();
        let outcome = run(byval().current_dir(&self.0).args(["compile", "-cp", ".", "-d", "."]).arg(file));
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        self
    }

    fn run(&self, mode: &[&str]) -> Outcome {
        run(byval().current_dir(&self.0).args(mode).args(["-cp", ".", "Main"]))
    }

    #[track_caller]
    fn prints(&self, expected: &str) {
        for mode in ["-Xint", "-Xcomp"] {
            let outcome = self.run(&[mode]);
            assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(0), expected), "{mode}: {}", outcome.stderr);
        }
    }

    /// `Main` must end with this error from `java.lang`, whose message holds `reason`.
    #[track_caller]
    fn fails(&self, error: &str, reason: &str) {
        let outcome = self.run(&[]);
        let is_it = |line: &str| line.contains(&format!("java.lang.{error}: ")) && line.contains(reason);
        assert!(
            outcome.status == Some(1) && outcome.stderr.lines().any(is_it),
            "no {error} for {reason:?}: {outcome:?}"
        );
    }
}
