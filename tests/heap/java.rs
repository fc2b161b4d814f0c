//! The heap as Java programs see it.

use crate::support::{Program, byval, run};

fn check(folder: &str, name: &str, option: &str) {
    let program = Program::all_in(folder).into_iter().find(|program| program.name == name).unwrap();
    assert_eq!(program.judge(&run(byval().args(["run", option]).arg(&program.path))), Ok(()), "{name}");
}

#[test]
fn running_out_of_memory_throws_and_recovers() {
    check("tests/heap", "Exhaustion", "-Xmx32m");
}

#[test]
fn idle_monitors_are_given_back() {
    check("tests/heap", "IdleMonitors", "-Xmx32m");
}

#[test]
fn the_library_runs_under_stress() {
    for name in ["Lambdas", "Monitors", "References"] {
        check("tests/programs", name, "--stress=gc:7");
    }
}
