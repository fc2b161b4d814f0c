//! The conformance suite: each program in `tests/conformance` is compiled once and run in every mode.
//!
//! A test's name holds the rules of its case, as in `BoxIdentity [B1] [E2]`, so that `[B1]` as a filter picks that
//! rule's cases. `BYVAL_TEST_JVM` names another `java` to run the suite on instead. A share of the cases runs
//! under a stress mode too; `BYVAL_STRESS=SEED` runs every case under all three.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use support::{Outcome, Program, byval, run};

fn main() -> ExitCode {
    let cases = Program::all_in("tests/conformance");
    let tested: BTreeSet<String> =
        cases.iter().flat_map(rules).chain(rules_tested_elsewhere()).map(str::to_owned).collect();
    let mut trials = vec![Trial::test("every rule has a case", move || check_coverage(&tested))];
    trials.extend(cases.into_iter().map(|case| {
        let name = rules(&case).fold(case.name.clone(), |name, rule| format!("{name} [{rule}]"));
        Trial::test(name, move || check(&case))
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn rules(case: &Program) -> impl Iterator<Item = &str> {
    case.source.lines().next().and_then(|line| line.strip_prefix("// rules:")).unwrap_or_default().split_whitespace()
}

/// No source program alone can test the rules about altered class files or about annotation processors. The files that
/// do open with their ids.
fn rules_tested_elsewhere<'a>() -> impl Iterator<Item = &'a str> {
    let files = [include_str!("linkage/values.rs"), include_str!("processors.rs")];
    let headings = files.map(|file| file.split(':').next().unwrap_or_default());
    headings.into_iter().flat_map(str::split_whitespace).filter(|word| is_rule(word))
}

fn is_rule(word: &str) -> bool {
    word.strip_prefix(|char: char| char.is_ascii_uppercase()).is_some_and(|number| number.parse::<u8>().is_ok())
}

/// A rule's id opens a heading, a table row or a bold paragraph of the specification.
fn rule_defined_by(line: &str) -> Option<&str> {
    let text = line.strip_prefix(['#', '|', '*'])?.trim_start_matches(['#', '*', ' ']);
    text.split(|char: char| !char.is_ascii_alphanumeric()).next().filter(|word| is_rule(word))
}

fn check_coverage(tested: &BTreeSet<String>) -> Result<(), Failed> {
    let specification = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("spec/rules.md"))?;
    let defined: BTreeSet<String> = specification.lines().filter_map(rule_defined_by).map(str::to_owned).collect();
    if defined == *tested {
        return Ok(());
    }
    Err(format!("rules with no case: {:?}; cases of no rule: {:?}", &defined - tested, tested - &defined).into())
}

fn check(case: &Program) -> Result<(), Failed> {
    let classes = tempfile::tempdir()?;
    let compiled = run(byval().args(["compile", "-d"]).arg(classes.path()).arg(&case.path));
    let numbered = (1..).zip(case.source.lines());
    let marked: BTreeSet<u32> = numbered.filter(|(_, line)| line.ends_with("// error")).map(|(n, _)| n).collect();
    if compiled.status != Some(i32::from(!marked.is_empty())) || error_lines(case, &compiled) != marked {
        return Err(format!("wanted errors on lines {marked:?}, got {:?}\n{}", compiled.status, compiled.stderr).into());
    }
    if !marked.is_empty() {
        return Ok(());
    }
    let faults = modes(case)?.into_iter().filter_map(|(mode, mut command)| {
        let fault = case.judge(&run(command.arg("-cp").arg(classes.path()).arg("Main"))).err()?;
        Some(format!("{mode}: {fault}"))
    });
    let faults: Vec<String> = faults.collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn error_lines(case: &Program, compiled: &Outcome) -> BTreeSet<u32> {
    let file = format!("{}.java:", case.name);
    compiled.stderr.lines().filter_map(|line| line.split_once(&file)?.1.split_once(": error")?.0.parse().ok()).collect()
}

/// A case that depends on flat storage skips the modes that box.
fn modes(case: &Program) -> Result<Vec<(String, Command)>, Failed> {
    let with = |flags: &[&str]| {
        let mut command = byval();
        command.args(["run", "--jit=check"]).args(flags);
        command
    };
    let stresses = case.stress_flags();
    let other_jvm: Option<OsString> = env::var_os("BYVAL_TEST_JVM");
    let (flat, boxing) = match other_jvm {
        Some(java) => (vec![], vec![("other JVM", Command::new(java))]),
        None => (
            [("default", with(&[])), ("int", with(&["-Xint"])), ("comp", with(&["-Xcomp"]))]
                .into_iter()
                .chain(stresses.iter().map(|flag| (&flag[..], with(&[flag]))))
                .collect(),
            vec![("boxed", with(&["--boxed"])), ("hotspot", Command::new(byval::jdk::locate()?.join("bin/java")))],
        ),
    };
    let is_flat_only = case.source.lines().any(|line| line == "// flat-only");
    let modes = flat.into_iter().chain(boxing.into_iter().filter(|_| !is_flat_only));
    Ok(modes.map(|(name, command)| (name.to_owned(), command)).collect())
}
