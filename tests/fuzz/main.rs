//! Damaged class files: each is refused or runs, and none may panic, crash or hang the VM.

mod mutants;
#[expect(dead_code, reason = "each test crate uses a part of it")]
#[path = "../support/mod.rs"]
mod support;
mod world;

use std::ops::Range;
use std::{env, fs, panic};

use byval::classfile::ClassFile;
use mutants::{Aim, mutate};
use support::project::Project;
use world::World;

/// Two compiled programs, and a world that knows their values.
struct Specimens {
    project: Project,
    classes: Vec<(String, Vec<u8>)>,
    world: World,
}

struct Mutant {
    number: u64,
    class: String,
    bytes: Vec<u8>,
}

impl Specimens {
    fn new() -> Specimens {
        let project = Project::new(&[
            ("Specimen.java", include_str!("Specimen.java")),
            ("Modern.java", include_str!("Modern.java")),
            ("Runner.java", include_str!("Runner.java")),
        ]);
        project.prints("compile -g -parameters -d specimens Specimen.java Modern.java", "");
        let read =
            |path: std::path::PathBuf| (path.file_stem().unwrap().display().to_string(), fs::read(path).unwrap());
        let mut classes: Vec<_> =
            fs::read_dir(project.path("specimens")).unwrap().map(|file| read(file.unwrap().path())).collect();
        // A value's layout must be known before its users are translated.
        classes.sort_by_key(|(name, _)| {
            (!["Specimen$Pair", "Modern$Square"].contains(&name.as_str()), !name.contains('$'), name.clone())
        });
        let mut world = World::default();
        for (name, bytes) in &classes {
            assert!(world.admits(bytes.clone()), "{name}");
        }
        Specimens { project, classes, world }
    }

    /// The mutants with these numbers that pass the parser and the verifier.
    fn survivors(&self, aim: Aim, numbers: Range<u64>) -> impl Iterator<Item = Mutant> {
        // Each class gets its share by size.
        let sizes = self.classes.iter().flat_map(|class| std::iter::repeat_n(class, class.1.len().div_ceil(400)));
        let shares: Vec<_> = sizes.collect();
        numbers.filter_map(move |number| {
            let (class, original) = shares[number as usize % shares.len()];
            let bytes = mutate(original, aim, number);
            let verdict = panic::catch_unwind(panic::AssertUnwindSafe(|| self.world.clone().admits(bytes.clone())));
            let passes = verdict.unwrap_or_else(|_| panic!("{aim:?} mutant {number}, of {class}"));
            (passes && bytes != *original).then(|| Mutant { number, class: class.clone(), bytes })
        })
    }

    /// What comes of each mutant on a VM. One that takes more than `patience` milliseconds is `endless`.
    fn outcomes(&self, mutants: &[Mutant], mode: &str, patience: u32) -> Vec<String> {
        let mut outcomes: Vec<String> = Vec::new();
        while outcomes.len() < mutants.len() {
            let record = |Mutant { class, bytes, .. }: &Mutant| {
                [&(class.len() as u16).to_be_bytes(), class.as_bytes(), &(bytes.len() as u32).to_be_bytes(), bytes]
                    .concat()
            };
            self.project.write("mutants", mutants[outcomes.len()..].iter().flat_map(record).collect::<Vec<u8>>());
            let run =
                support::run(&mut self.project.command(&format!("run -Xmx64m {mode} Runner.java mutants {patience}")));
            outcomes.extend(run.stdout.lines().map(String::from));
            let next = mutants.get(outcomes.len()).map(|mutant| (mutant.number, &mutant.class));
            assert!(
                run.status == Some(0) && run.stderr.is_empty(),
                "{mode}, at mutant {next:?}: {:?}\n{}",
                run.status,
                run.stderr
            );
        }
        outcomes
    }
}

/// The numbers in `BYVAL_MUTANTS=A..B`, or the first few.
fn numbers(few: u64) -> Range<u64> {
    env::var("BYVAL_MUTANTS").map_or(0..few, |range| {
        let (start, end) = range.split_once("..").unwrap();
        start.parse().unwrap()..end.parse().unwrap()
    })
}

fn refuses_or_translates(aim: Aim) {
    let numbers = numbers(20_000);
    let (tried, passed) = (numbers.clone().count(), Specimens::new().survivors(aim, numbers).count());
    println!("{aim:?}: {passed} of {tried} mutants passed");
    assert!(tried < 1000 || (tried / 100..tried / 2).contains(&passed));
}

#[test]
fn parser() {
    refuses_or_translates(Aim::Parser);
}

#[test]
fn verifier() {
    refuses_or_translates(Aim::Verifier);
}

#[test]
fn truncated_classes_are_refused() {
    for (_, bytes) in Specimens::new().classes {
        assert!((0..bytes.len()).all(|length| ClassFile::parse(&bytes[..length]).is_err()));
    }
}

#[test]
fn survivors_run_alike_interpreted_and_compiled() {
    const MODES: [&str; 2] = ["-Xint", "-Xcomp --jit=check"];
    let specimens = Specimens::new();
    for aim in [Aim::Parser, Aim::Verifier] {
        let mutants: Vec<Mutant> = specimens.survivors(aim, numbers(600)).collect();
        let [interpreted, compiled] = MODES.map(|mode| specimens.outcomes(&mutants, mode, 2000));
        let mut different = Vec::new();
        for index in (0..mutants.len()).filter(|&index| interpreted[index] != compiled[index]) {
            // On a busy machine, or in the interpreter, slow looks like endless.
            let [one, other] = MODES.map(|mode| specimens.outcomes(&mutants[index..=index], mode, 60_000));
            if one != other {
                different.push((mutants[index].number, &mutants[index].class, one, other));
            }
        }
        assert!(different.is_empty(), "{aim:?}: {different:?}");
        let ended = interpreted.iter().filter(|outcome| !outcome.starts_with(char::is_alphabetic)).count();
        let endless = interpreted.iter().filter(|outcome| *outcome == "endless").count();
        println!("{aim:?}: {} mutants ran, {ended} to their end and {endless} for ever", mutants.len());
        assert!(mutants.len() < 20 || ended > 0);
    }
}
