//! Runs `byval` and other commands for the tests.

pub mod project;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// Only a hang takes this long.
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal or the time limit ended the command.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The binary under test, with a cache of its own.
pub fn byval() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_byval"));
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    for variable in ["CLASSPATH", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command
}

pub fn run(command: &mut Command) -> Outcome {
    let scratch = tempfile::tempdir().unwrap();
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| scratch.path().join(name));
    command.stdin(Stdio::null()).stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > TIME_LIMIT {
            child.kill().unwrap();
        }
        thread::sleep(Duration::from_millis(2));
    }
    let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    Outcome { status: child.wait().unwrap().code(), stdout: text(stdout), stderr: text(stderr) }
}

/// A Java program that carries its expected output in `//>` lines.
pub struct Program {
    pub name: String,
    pub path: PathBuf,
    pub source: String,
}

impl Program {
    /// The programs in a folder of the project, by name.
    pub fn all_in(folder: &str) -> Vec<Program> {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "java"));
        paths.sort();
        let read = |path: PathBuf| Program {
            name: path.file_stem().unwrap().display().to_string(),
            source: fs::read_to_string(&path).unwrap(),
            path,
        };
        paths.into_iter().map(read).collect()
    }

    /// What a line `// options: ...` asks any VM to be started with.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.source.lines().filter_map(|line| line.strip_prefix("// options:")).flat_map(str::split_whitespace)
    }

    /// The stress modes to run it under: all if `BYVAL_STRESS` gives a seed, and else one for every third program.
    /// A program with the line `// counts-collections` expects none but its own.
    pub fn stress_flags(&self) -> Vec<String> {
        let counts_collections = self.source.lines().any(|line| line == "// counts-collections");
        let modes = ["gc", "deopt", "jit"][counts_collections.into()..].iter();
        let share = self.name.bytes().map(usize::from).sum::<usize>() % (3 * modes.len());
        match std::env::var("BYVAL_STRESS") {
            Ok(seed) => modes.map(|mode| format!("--stress={mode}:{seed}")).collect(),
            Err(_) => modes.skip(share).take(1).map(|mode| format!("--stress={mode}")).collect(),
        }
    }

    /// Says what is wrong with a run of this program, if anything is.
    pub fn judge(&self, outcome: &Outcome) -> Result<(), String> {
        if outcome.status != Some(0) {
            return Err(format!("exit status {:?}\n{}", outcome.status, outcome.stderr));
        }
        let marked = self.source.lines().filter_map(|line| line.strip_prefix("//>"));
        let mut expected = marked.map(|line| line.strip_prefix(' ').unwrap_or(line));
        let mut printed = outcome.stdout.lines();
        for number in 1.. {
            match (expected.next(), printed.next()) {
                (None, None) => break,
                (wanted, got) if wanted != got => return Err(format!("line {number}: wanted {wanted:?}, got {got:?}")),
                _ => {}
            }
        }
        Ok(())
    }
}
