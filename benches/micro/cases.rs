//! The matrix of microbenchmarks, and the command that runs each case.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

const TEMPLATE: &str = include_str!("Micro.java.in");
const BYVAL: &str = env!("CARGO_BIN_EXE_byval");
const FIELD_BYTES: u64 = 4;
const VALUE_BYTES: [u64; 6] = [4, 8, 16, 32, 64, 128];
const OPERATIONS: [&str; 12] = [
    "in_order",
    "random",
    "shuffled",
    "fill",
    "copy",
    "arraycopy",
    "sort",
    "calls",
    "equality",
    "dispatch_1",
    "dispatch_2",
    "dispatch_8",
];

/// How the records are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Flattened by hand into an `int[]`.
    Primitive,
    Flat,
    /// The class files of `Flat`, run with `--boxed`.
    Boxed,
}

impl Form {
    pub const ALL: [Form; 3] = [Form::Primitive, Form::Flat, Form::Boxed];

    pub fn name(self) -> &'static str {
        match self {
            Form::Primitive => "primitive",
            Form::Flat => "flat",
            Form::Boxed => "boxed",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Case {
    operation: &'static str,
    value_bytes: u64,
    /// The size of the flat array.
    array_kib: u64,
}

impl Case {
    pub fn all(array_kibs: &[u64]) -> Vec<Case> {
        let mut cases = Vec::new();
        for operation in OPERATIONS {
            for value_bytes in VALUE_BYTES {
                cases.extend(array_kibs.iter().map(|&array_kib| Case { operation, value_bytes, array_kib }));
            }
        }
        cases
    }

    /// As in `shuffled_16B_64MiB`.
    pub fn name(self) -> String {
        let (size, unit) = if self.array_kib < 1024 { (self.array_kib, "KiB") } else { (self.array_kib / 1024, "MiB") };
        format!("{}_{}B_{size}{unit}", self.operation, self.value_bytes)
    }

    pub fn length(self) -> u64 {
        self.array_kib * 1024 / self.value_bytes
    }

    /// The JIT works on the program's own thread, so that it is done when the warm-up is.
    pub fn command(self, form: Form) -> Command {
        let mut command = Command::new(BYVAL);
        command.args(["run", "--jit=wait", "-Xmx4g"]).args((form == Form::Boxed).then_some("--boxed"));
        command.arg("-cp").arg(self.classes()).arg("Micro");
        command.args([if form == Form::Primitive { "ints" } else { "values" }, self.operation]);
        command.arg(self.length().to_string());
        command
    }

    fn classes(self) -> &'static Path {
        static COMPILED: [OnceLock<PathBuf>; VALUE_BYTES.len()] = [const { OnceLock::new() }; _];
        let index = VALUE_BYTES.iter().position(|&bytes| bytes == self.value_bytes).unwrap();
        COMPILED[index].get_or_init(|| compile(self.value_bytes / FIELD_BYTES))
    }
}

fn compile(fields: u64) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("micro-{fields}"));
    let source = folder.join("Micro.java");
    fs::create_dir_all(&folder).unwrap();
    fs::write(&source, expand(fields)).unwrap();
    let status = Command::new(BYVAL).args(["compile", "-d"]).arg(&folder).arg(&source).status().unwrap();
    assert!(status.success(), "{} does not compile", source.display());
    folder
}

/// The template's first lines give its syntax.
fn expand(fields: u64) -> String {
    let mut pieces = TEMPLATE.split("{{");
    let mut source = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (repeated, rest) = piece.split_once("}}").expect("double braces are closed");
        let (text, separator) = repeated.rsplit_once('|').expect("double braces hold a bar");
        let copies: Vec<String> = (0..fields).map(|field| text.replace('#', &field.to_string())).collect();
        source += &copies.join(separator);
        source += rest;
    }
    source
}
