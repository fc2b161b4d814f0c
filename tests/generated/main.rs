//! Generated programs, dense in values, whose results must be HotSpot's in every mode.
//!
//! `BYVAL_SEEDS=A..B`, or `=A`, picks other programs than the usual few. `BYVAL_MODES` lists other modes, with commas.
//! A program that fails is written to `target/tmp/generated`, after being reduced if it ran alone.

mod batch;
mod code;
mod dice;
mod grammar;
mod indirect;
mod program;
mod reduce;
mod source;
#[expect(dead_code, reason = "each test crate uses a part of it")]
#[path = "../support/mod.rs"]
mod support;
mod types;

use std::path::{Path, PathBuf};
use std::{env, fs};

use batch::{Batch, MODES};
use source::Source;

const USUAL_SEEDS: &str = "0..30";
const BATCH_SIZE: usize = 100;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/generated")
}

/// Each failing program, with the first mode that it fails in and what happens there.
fn failures(programs: &[Source], usual_modes: &[&str]) -> Vec<(Source, String, String)> {
    let batch = Batch::compile(programs).unwrap_or_else(|error| panic!("{error}"));
    let mut failures: Vec<(Source, String, String)> = Vec::new();
    let modes = env::var("BYVAL_MODES").unwrap_or(usual_modes.join(","));
    let modes: Vec<&str> = modes.split(',').collect();
    for (&mode, faults) in modes.iter().zip(batch.faults_in_each(&modes)) {
        for (program, fault) in programs.iter().zip(faults) {
            let is_new = failures.iter().all(|known| known.0.name != program.name);
            failures.extend(fault.filter(|_| is_new).map(|fault| (program.clone(), mode.to_owned(), fault)));
        }
    }
    failures
}

/// Handles make the library's class spinning hot. Compiling it under each stress mode would double the usual run.
fn usual_failures(programs: Vec<Source>) -> Vec<(Source, String, String)> {
    let (indirect, direct): (Vec<Source>, Vec<Source>) = programs.into_iter().partition(indirect::is_used_in);
    let unstressed: Vec<&str> = MODES.into_iter().filter(|mode| !mode.starts_with("--stress")).collect();
    [failures(&direct, &MODES), failures(&indirect, &unstressed)].concat()
}

#[test]
fn seeded_programs_agree_with_hotspot() {
    let is_usual = env::var("BYVAL_SEEDS").is_err();
    let range = env::var("BYVAL_SEEDS").unwrap_or(USUAL_SEEDS.to_owned());
    let number = |text: &str| text.parse::<u64>().expect("BYVAL_SEEDS is A or A..B");
    let seeds: Vec<u64> =
        range.split_once("..").map_or_else(|| vec![number(&range)], |(a, b)| (number(a)..number(b)).collect());
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated");
    fs::create_dir_all(&kept).unwrap();
    let mut count = 0;
    for batch in seeds.chunks(BATCH_SIZE) {
        let programs: Vec<Source> = batch.iter().copied().map(program::generate).collect();
        let failed = if is_usual { usual_failures(programs) } else { failures(&programs, &MODES) };
        for (mut program, mode, fault) in failed {
            println!("{} with {mode}: {fault}", program.name);
            if seeds.len() == 1 {
                program = reduce::reduce(program, |variants| reduce::fail_in(&mode, variants));
            }
            fs::write(kept.join(format!("{}.java", program.name)), program.java()).unwrap();
            count += 1;
        }
    }
    assert!(count == 0, "{count} of {} programs failed; they are in {}", seeds.len(), kept.display());
}

#[test]
fn reduced_programs_agree_with_hotspot() {
    let cases = support::Program::all_in("tests/generated/reduced").into_iter();
    let programs: Vec<Source> = cases.map(|case| Source { name: case.name, text: case.source }).collect();
    let failures = failures(&programs, &MODES)
        .into_iter()
        .map(|(case, mode, fault)| format!("{} with {mode}: {fault}", case.name));
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_reducer_keeps_only_what_the_fault_needs() {
    let has_fault = |program: &Source| program.java().contains("synchronized (");
    let program = (0..).map(program::generate).find(has_fault).unwrap();
    let reduced = reduce::reduce(program.clone(), |variants| variants.iter().map(has_fault).collect());
    assert!(has_fault(&reduced) && reduced.java().len() < program.java().len() / 2, "{}", reduced.java());
    assert!(Batch::compile(&[reduced]).is_ok());
}
