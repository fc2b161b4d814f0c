//! The commands that tell shells and build tools about byval: `jar`, `jdk` and `completions`.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Arg, ArgAction, Args, CommandFactory, ValueHint};
use clap_complete::Shell;

use super::{Arguments, Error, launcher, stand_in};
use crate::{frontend, jdk};

#[derive(Args)]
#[group(multiple = false)]
#[command(after_help = "Examples:
  byval jar lib/byval.jar
  javac $(byval jar --javac-options) -cp \"$(byval jar)\" -d classes Main.java
  byval jar --jvm-options > .mvn/jvm.config")]
pub struct Jar {
    /// Where to write a copy; without it, print where the jar is in the cache
    file: Option<PathBuf>,
    /// Print the options that open javac to the plugin, for the `javac` command
    #[arg(long)]
    javac_options: bool,
    /// Print them for a JVM that has javac inside, such as Maven's
    #[arg(long)]
    jvm_options: bool,
}

#[derive(Args)]
pub struct Jdk {
    /// Print a folder like it whose bin/java is byval, for tools that start a JVM
    #[arg(long)]
    stand_in: bool,
}

impl Jar {
    pub fn run(self) -> Result<(), Error> {
        if self.javac_options || self.jvm_options {
            let prefix = if self.javac_options { "-J" } else { "" };
            for option in frontend::access_options() {
                print(format_args!("{prefix}{option}"))?;
            }
            return Ok(());
        }
        match self.file {
            Some(file) => Ok(frontend::write_jar(&jdk::locate()?, &file)?),
            None => print(frontend::jar(&jdk::locate()?)?.display()),
        }
    }
}

impl Jdk {
    pub fn run(self) -> Result<(), Error> {
        let home = jdk::locate()?;
        print(if self.stand_in { stand_in::java_home(&home)? } else { home }.display())
    }
}

pub fn completions(shell: Shell) -> Result<(), Error> {
    // The option parser does not know the options of `run`, but the help names them.
    let words = launcher::HELP.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '-');
    let mut names: Vec<_> = words.filter_map(|word| word.strip_prefix("--")).collect();
    names.sort_unstable();
    names.dedup();
    let options = names.into_iter().map(|name| Arg::new(name).long(name).action(ArgAction::SetTrue));
    let program = Arg::new("program").num_args(0..).value_hint(ValueHint::FilePath);
    let mut command = Arguments::command().mut_subcommand("run", |run| run.args(options).arg(program));
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "byval", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn print(line: impl Display) -> Result<(), Error> {
    Ok(writeln!(io::stdout(), "{line}")?)
}
