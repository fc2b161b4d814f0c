//! Where values meet what knows nothing of them (rule S3): classes from plain javac, nulls, and serialized streams.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::process::Command;

use support::project::{Project, expect_output};
use support::{Program, byval, run};

const MODES: [&str; 3] = ["-Xint", "--jit=wait --jit=check --jit=threshold=100", "--stress=gc"];

fn program(name: &str) -> Program {
    Program::all_in("tests/boundary").into_iter().find(|program| program.name == name).unwrap()
}

fn compiled(program: &Program) -> Project {
    let project = Project::new(&[]);
    expect_output(run(project.command("compile -d .").arg(&program.path)), "");
    project
}

#[test]
fn a_refused_null_names_the_class_and_the_place() {
    let program = program("Nulls");
    let project = compiled(&program);
    for mode in &MODES[..2] {
        assert_eq!(program.judge(&run(&mut project.command(&format!("{mode} Nulls")))), Ok(()), "with {mode}");
    }
}

#[test]
fn a_stream_with_a_value_in_a_cycle_is_honoured_or_refused() {
    let program = program("Cycles");
    let project = compiled(&program);
    project.jdk_tool("java", "Cycles write");
    for (mode, rounds) in MODES.into_iter().zip([1, 500, 3]) {
        let outcome = run(&mut project.command(&format!("{mode} -Drounds={rounds} Cycles")));
        assert_eq!(program.judge(&outcome), Ok(()), "with {mode}");
    }
}

#[test]
fn classes_that_know_nothing_of_values_see_boxes() {
    let (client, library) = (&program("Client"), &program("Library"));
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
