//! Runs the samples, and the programs in `tests/programs`, from source. Each carries its expected output. Those in
//! `tests/programs` are plain Java that leans on the VM's services, and HotSpot must print the same.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use support::{Program, byval, run};

fn main() -> ExitCode {
    let trials = |folder: &'static str, check: fn(&Program) -> Result<(), Failed>| {
        let programs = Program::all_in(folder).into_iter();
        programs.map(move |program| Trial::test(format!("{folder}/{}", program.name), move || check(&program)))
    };
    let all = trials("samples", on_byval).chain(trials("tests/programs", on_both));
    libtest_mimic::run(&Arguments::from_args(), all.collect()).exit_code()
}

fn on_byval(program: &Program) -> Result<(), Failed> {
    Ok(program.judge(&run(byval().args(["run", "--jit=check"]).arg(&program.path)))?)
}

fn on_both(program: &Program) -> Result<(), Failed> {
    on_byval(program)?;
    let outcome = run(Command::new(byval::jdk::locate()?.join("bin/java")).arg(&program.path));
    Ok(program.judge(&outcome).map_err(|fault| format!("on HotSpot: {fault}"))?)
}
