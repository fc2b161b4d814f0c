//! Runs programs from source. Each carries its expected output. Apart from the samples they are plain Java, and HotSpot
//! must print the same: those in `tests/programs` lean on the VM's services, and those in `tests/optimizer` on the JIT.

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
    let all = trials("samples", on_byval)
        .chain(trials("tests/programs", on_both))
        .chain(trials("tests/optimizer", compiled_on_both))
        .chain(trials("tests/stored", from_stored_jar));
    libtest_mimic::run(&Arguments::from_args(), all.collect()).exit_code()
}

fn on_byval(program: &Program) -> Result<(), Failed> {
    with_switches(program, &[])
}

fn with_switches(program: &Program, switches: &[&str]) -> Result<(), Failed> {
    let outcome = run(byval().args(["run", "--jit=check"]).args(switches).args(program.options()).arg(&program.path));
    Ok(program.judge(&outcome).map_err(|fault| format!("with {switches:?}: {fault}"))?)
}

fn on_hotspot(program: &Program, switches: &[&str]) -> Result<(), Failed> {
    let mut java = Command::new(byval::jdk::locate()?.join("bin/java"));
    let outcome = run(java.args(switches).args(program.options()).arg(&program.path));
    Ok(program.judge(&outcome).map_err(|fault| format!("on HotSpot: {fault}"))?)
}

fn on_both(program: &Program) -> Result<(), Failed> {
    on_byval(program)?;
    on_hotspot(program, &[])
}

/// Waiting for the compiler makes sure that compiled code runs, however busy the machine is. HotSpot interprets, since
/// its own optimizer strays from the specification in some of these cases.
fn compiled_on_both(program: &Program) -> Result<(), Failed> {
    with_switches(program, &["--jit=wait"])?;
    with_switches(program, &["--jit=wait", "--jit=threshold=200"])?;
    on_hotspot(program, &["-Xint"])
}

/// Class files that a release has written must open in every later one.
fn from_stored_jar(program: &Program) -> Result<(), Failed> {
    let (jar, main) = (program.path.with_extension("jar"), program.path.file_stem().unwrap());
    for mode in ["-Xint", "-Xcomp"] {
        program.judge(&run(byval().args(["run", mode, "-cp"]).arg(&jar).arg(main)))?;
    }
    Ok(())
}
