//! Programs with JNI code of their own. Each `Name.java` in `tests/jni` gets the library built from `name.c`.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::process::Command;

use support::project::expect_output;
use support::{Program, byval, run};

fn check(name: &str) {
    let program = Program::all_in("tests/jni").into_iter().find(|program| program.name == name).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let (library, include) = (scratch.path().join("library.so"), byval::jdk::locate().unwrap().join("include"));
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-Wall", "-Werror"]);
    cc.arg("-I").arg(&include).arg("-I").arg(include.join("linux"));
    expect_output(run(cc.arg(program.path.with_file_name(name.to_lowercase() + ".c")).arg("-o").arg(&library)), "");
    // Under stress, objects move while C holds references to them.
    for stress in [None, Some("--stress=gc")] {
        let outcome = run(byval().arg("run").args(stress).args(program.options()).arg(&program.path).arg(&library));
        assert_eq!(program.judge(&outcome), Ok(()), "with {stress:?}");
    }
}

#[test]
fn c_calls_java_and_java_calls_c() {
    check("Calls");
}

#[test]
fn threads_of_c_join_and_leave() {
    check("Visitors");
}

#[test]
fn a_library_is_unloaded_with_its_loader() {
    check("Departure");
}
