//! The heap as Java programs see it.

use crate::support::{Program, byval, run};

fn check(folder: &str, name: &str, options: &str, arguments: &[&str]) {
    let program = Program::all_in(folder).into_iter().find(|program| program.name == name).unwrap();
    let outcome = run(byval().arg("run").args(options.split_whitespace()).arg(&program.path).args(arguments));
    assert_eq!(program.judge(&outcome), Ok(()), "{name} {arguments:?} with {options}");
}

#[test]
fn running_out_of_memory_throws_and_recovers() {
    check("tests/heap", "Exhaustion", "-Xmx32m", &[]);
}

/// Runs a program interpreted, as it would be by default, and with every method compiled early or at once.
fn check_in_each_mode(name: &str, heap: &str) {
    for mode in ["-Xint", "", "--jit=wait --jit=threshold=2", "-Xcomp"] {
        check("tests/heap", name, &format!("{heap} {mode}"), &[]);
    }
}

#[test]
fn what_a_method_has_dropped_is_freed_at_once() {
    check_in_each_mode("Dropped", "-Xmx32m");
}

#[test]
fn no_caller_keeps_an_argument_that_its_callee_has_dropped() {
    check_in_each_mode("DroppedArguments", "-Xmx32m");
}

#[test]
fn a_loop_keeps_nothing_of_its_first_rounds() {
    check_in_each_mode("GrowingChain", "-Xmx16m");
}

#[test]
fn a_collection_during_the_search_for_a_handler_finds_only_references() {
    check("tests/heap", "LateCatchType", "-Xint --stress=gc", &[]);
}

#[test]
fn idle_monitors_are_given_back() {
    check("tests/heap", "IdleMonitors", "-Xmx32m", &[]);
}

#[test]
fn a_class_is_unloaded_once_nothing_needs_it() {
    for options in ["-Xint", "--jit=wait --jit=check", "--stress=gc:7"] {
        check("tests/heap", "Unloading", options, &[]);
    }
}

/// The heap is too large for its own needs to cause a full collection.
#[test]
fn classes_that_come_and_go_take_no_more_memory() {
    for kind in ["loaders", "hidden", "refusals"] {
        check("tests/heap", "ClassChurn", "-Xmx1g", &[kind]);
    }
}

#[test]
fn the_classes_of_the_librarys_generators_go_too() {
    check("tests/heap", "ClassChurn", "-Xmx32m", &["handles"]);
    // The JIT would go on finding more of the XSLT compiler to compile, for thousands of rounds.
    check("tests/heap", "ClassChurn", "-Xint -Xmx32m", &["transformers"]);
}

#[test]
fn the_library_runs_under_stress() {
    for name in ["Lambdas", "Monitors", "References"] {
        check("tests/programs", name, "--stress=gc:7", &[]);
    }
}
