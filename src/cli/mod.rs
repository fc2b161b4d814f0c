//! Commands and options. A line that names no command is one for `run`, so that byval stands in for `java`.
#![forbid(unsafe_code)]

mod argfiles;
mod class_path;
mod hotspot;
mod launcher;
mod line;
mod run;
mod setup;
mod sources;
mod stand_in;
mod tools;
mod usage;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{frontend, jdk, report};

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// A Java virtual machine in which value classes code like a class and work like an int.
#[derive(Parser)]
#[command(name = "byval", version, after_help = "Without a command, byval takes the arguments of `java`.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a source file, a class, a jar or a module
    #[command(override_help = launcher::HELP)]
    Run,
    /// Compile sources to class files that run flat on byval, and boxed on any other JVM
    #[command(after_help = "Example:\n  byval compile -d classes samples/Money.java")]
    Compile {
        /// Source files or folders of them, and the options of javac, such as -d DIR and -cp PATH
        #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Show where the fields of each class are, flat beside boxed
    Layout(tools::Layout),
    /// Show bytecode with each box and unbox marked, register code, virtual tables, or the JIT's machine code
    Inspect(tools::Inspect),
    /// Run the same class files flat, boxed and on HotSpot, and compare outputs, time and memory
    Compare(tools::Compare),
    /// Print the folder of the JDK whose class library byval uses
    Jdk(setup::Jdk),
    /// Print or write the jar with the annotations and the javac plugin, for build tools
    Jar(setup::Jar),
    /// Print the script that completes byval's commands in a shell
    #[command(after_help = "Example:\n  byval completions bash > ~/.local/share/bash-completion/completions/byval")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}\nFor the options, try `byval help run`.")]
    Usage(#[from] usage::Error),
    #[error(transparent)]
    NoJdk(#[from] jdk::NoJdk),
    #[error(transparent)]
    Frontend(#[from] frontend::Error),
    #[error(transparent)]
    Launch(#[from] jdk::LaunchError),
    #[error(transparent)]
    Report(#[from] report::Error),
    #[error("cannot read {0}: {1}")]
    Jar(String, io::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

pub fn main() -> ExitCode {
    dispatch(&std::env::args_os().collect::<Vec<_>>())
        .map_or_else(|error| explain(&error).into(), |()| ExitCode::SUCCESS)
}

/// Says what went wrong, unless javac has or the reader has gone, and returns the exit status.
fn explain(error: &Error) -> u8 {
    match error {
        Error::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Error::Frontend(frontend::Error::Rejected | frontend::Error::Usage) => {}
        _ => _ = writeln!(io::stderr(), "error: {error}"),
    }
    match error {
        Error::Usage(_) => WRONG_USAGE,
        Error::Frontend(frontend::Error::Usage | frontend::Error::NoSource(_) | frontend::Error::Extension(_)) => {
            WRONG_USAGE
        }
        _ => FAILURE,
    }
}

fn dispatch(words: &[OsString]) -> Result<(), Error> {
    let is_command =
        |word: &str| Command::has_subcommand(word) || ["help", "-h", "--help", "-V", "--version"].contains(&word);
    match words.get(1).map(|word| word.to_string_lossy()) {
        Some(first) if first == "run" => launch(&words[2..]),
        Some(first) if !is_command(&first) || words[0].as_encoded_bytes().ends_with(b"java") => launch(&words[1..]),
        _ => match Arguments::parse_from(tools::with_long_class_path(words)).command {
            Command::Run => launch(&[]),
            Command::Compile { arguments } => Ok(frontend::compile(&jdk::locate()?, &arguments)?),
            Command::Layout(layout) => layout.run(),
            Command::Inspect(inspect) => inspect.run(),
            Command::Compare(compare) => compare.run(),
            Command::Jdk(jdk) => jdk.run(),
            Command::Jar(jar) => jar.run(),
            Command::Completions { shell } => setup::completions(shell),
        },
    }
}

fn launch(words: &[OsString]) -> Result<(), Error> {
    match run::parse(words)? {
        request if request.wants_help => Ok(writeln!(io::stdout(), "{}", launcher::HELP)?),
        request => run::run(request),
    }
}
