//! Compiles many programs at once, and runs them all in one VM for each mode.

use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::{fs, thread};

use tempfile::TempDir;

use crate::source::Source;
use crate::support::{byval, run};

/// The options of `byval run` for each way to run a program. HotSpot's interpreter says what is right.
pub const MODES: [&str; 6] =
    ["-Xint", "--jit=wait --jit=check --jit=threshold=40", "-Xcomp", "--stress=gc", "--stress=deopt", "--stress=jit"];

/// Programs ask for arrays that must not fit, however much memory the machine has.
const HEAP_LIMIT: &str = "-Xmx1g";

/// A program's hash, or what the VM said as it died.
type Answer = Result<String, String>;

pub struct Batch {
    classes: TempDir,
    /// Each program has a package of its own, since the reducer runs many of one name.
    names: Vec<String>,
    expected: Vec<Answer>,
}

impl Batch {
    pub fn compile(programs: &[Source]) -> Result<Batch, String> {
        let classes = tempfile::tempdir().unwrap();
        let (mut command, mut names) = (byval(), Vec::new());
        command.args(["compile", "-d"]).arg(classes.path()).arg(crate::folder().join("Support.java"));
        let tables = classes.path().join("Tables.java");
        fs::write(&tables, crate::program::tables()).unwrap();
        command.arg(tables);
        for (index, program) in programs.iter().enumerate() {
            let path = classes.path().join(format!("p{index}/{}.java", program.name));
            fs::create_dir(path.parent().unwrap()).unwrap();
            fs::write(&path, format!("package p{index}; {}", program.java())).unwrap();
            command.arg(path);
            names.push(format!("p{index}.{}", program.name));
        }
        let compiled = run(&mut command);
        if compiled.status != Some(0) {
            return Err(format!("the programs do not compile:\n{}", compiled.stderr));
        }
        let mut batch = Batch { classes, names, expected: Vec::new() };
        let java = byval::jdk::locate().unwrap().join("bin/java");
        batch.expected = batch.answers(|| Command::new(&java), "-Xint -XX:+UseSerialGC");
        match batch.expected.iter().zip(programs).find_map(|(answer, program)| Some((answer.as_ref().err()?, program)))
        {
            Some((error, program)) => Err(format!("{} fails on HotSpot: {error}", program.name)),
            None => Ok(batch),
        }
    }

    /// For each program, what is wrong with its run, if anything is.
    pub fn faults(&self, mode: &str) -> Vec<Option<String>> {
        let judge = |(answer, expected): (Answer, &Answer)| {
            (answer != *expected).then(|| answer.map_or_else(|death| death, |_| "the result differs".to_owned()))
        };
        self.answers(byval, mode).into_iter().zip(&self.expected).map(judge).collect()
    }

    /// The faults in each mode, with one VM running on each core.
    pub fn faults_in_each(&self, modes: &[&str]) -> Vec<Vec<Option<String>>> {
        let results = vec![OnceLock::new(); modes.len()];
        let queue = Mutex::new(modes.iter().zip(&results));
        let take_next = || queue.lock().unwrap().next();
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().unwrap().get() {
                scope.spawn(|| {
                    while let Some((mode, result)) = take_next() {
                        result.set(self.faults(mode)).unwrap();
                    }
                });
            }
        });
        results.into_iter().map(|result| result.into_inner().unwrap()).collect()
    }

    /// After a program that kills the VM, another VM goes on with the next.
    fn answers(&self, vm: impl Fn() -> Command, options: &str) -> Vec<Answer> {
        let mut answers = Vec::new();
        while answers.len() < self.names.len() {
            let (mut command, rest) = (vm(), &self.names[answers.len()..]);
            command.args(options.split(' ')).arg(HEAP_LIMIT);
            command.arg("-cp").arg(self.classes.path()).arg("generated.Support").args(rest);
            let outcome = run(&mut command);
            let hashes = outcome.stdout.lines().zip(rest).map_while(|(line, name)| line.strip_prefix(name));
            answers.extend(hashes.map(|hash| Ok(hash.to_owned())));
            if outcome.status != Some(0) || answers.len() < self.names.len() {
                let words: Vec<&str> = outcome.stderr.lines().filter(|line| !line.is_empty()).take(3).collect();
                answers.truncate(self.names.len() - 1);
                answers.push(Err(format!("exit status {:?}: {}", outcome.status, words.join(" / "))));
            }
        }
        answers
    }
}
