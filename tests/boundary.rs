//! Classes from plain javac that call, implement and extend classes that use values (rule S3).

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::process::Command;

use support::{Program, byval, run};

#[test]
fn classes_that_know_nothing_of_values_see_boxes() {
    let [client, library] = &Program::all_in("tests/boundary")[..] else { panic!("expected a client and a library") };
    let classes = tempfile::tempdir().unwrap();
    let compile = |compiler: &mut Command, program: &Program| {
        let outcome = run(compiler.arg("-cp").arg(classes.path()).arg("-d").arg(classes.path()).arg(&program.path));
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    };
    compile(byval().arg("compile"), library);
    compile(&mut Command::new(byval::jdk::locate().unwrap().join("bin/javac")), client);
    for flags in [&[][..], &["-Xint"], &["-Xcomp"]] {
        let outcome = run(byval().args(flags).arg("-cp").arg(classes.path()).arg(&client.name));
        assert_eq!(client.judge(&outcome), Ok(()), "with {flags:?}");
    }
}
