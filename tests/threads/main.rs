//! Threads: litmus tests of the memory model in each way of running, and a soak whose length `BYVAL_SOAK_SECONDS` sets.
//! `BYVAL_LITMUS_STEPS` makes each race longer.

#[expect(dead_code, reason = "each test crate uses a part of it")]
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use support::project::expect_output;
use support::{Program, byval, run};
use tempfile::TempDir;

const SOAK_HEAP_KB: u64 = 48 << 10;

/// Compiles `Race.java` with other sources.
fn compile<'a>(sources: impl IntoIterator<Item = &'a Path>) -> TempDir {
    let classes = tempfile::tempdir().unwrap();
    let mut command = byval();
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(["compile", "-d"]).arg(classes.path());
    expect_output(run(command.arg("tests/threads/Race.java").args(sources)), "");
    classes
}

fn vm(classes: &TempDir, options: &str) -> Command {
    let mut command = byval();
    command.args(options.split_whitespace()).arg("-cp").arg(classes.path());
    command
}

fn litmus(options: &str, steps: u32) {
    let steps = env::var("BYVAL_LITMUS_STEPS").unwrap_or(steps.to_string());
    let programs = Program::all_in("tests/threads/litmus");
    let classes = compile(programs.iter().map(|program| &*program.path));
    for program in programs {
        let outcome = run(vm(&classes, options).arg(format!("-Dsteps={steps}")).arg(&program.name));
        assert_eq!(program.judge(&outcome), Ok(()), "{}", program.name);
    }
}

#[test]
fn litmus_interpreted() {
    litmus("-Xint", 50_000);
}

#[test]
fn litmus_compiled() {
    litmus("--jit=wait --jit=check", 300_000);
}

#[test]
fn litmus_under_stress() {
    litmus("--stress=gc --stress=deopt", 10_000);
}

#[test]
fn eight_threads_run_in_steady_memory() {
    let seconds = env::var("BYVAL_SOAK_SECONDS").unwrap_or("4".to_owned());
    let classes = compile([Path::new("tests/threads/Soak.java")]);
    let stats = classes.path().join("stats.json");
    let mut command = vm(&classes, &format!("-Xmx{SOAK_HEAP_KB}k"));
    // A long soak would meet the time limit of `run`.
    let output = command.arg(format!("--stats={}", stats.display())).args(["Soak", &seconds]).output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));

    let printed = String::from_utf8(output.stdout).unwrap();
    let numbers: Vec<u64> = printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let [early_unloaded, early_kb, late_unloaded, late_kb] = numbers[..] else { panic!("it printed {printed}") };
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
    println!("{early_kb} KB with {early_unloaded} classes unloaded, then {late_kb} KB with {late_unloaded}; {stats}");
    assert!(late_unloaded > early_unloaded && stats["deoptimizations"] != 0 && stats["gc_count"] != 0);
    assert!(late_kb * 100 < early_kb * 105);
}
