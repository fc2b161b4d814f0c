//! `byval layout`, `inspect` and `compare`, and the report after `run`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use clap::Args;

use super::launcher::{self, LaunchRequest};
use super::{Error, FAILURE, class_path, run, sources};
use crate::platform::process::take_standard_output;
use crate::report::compare::{self, Comparison, Plan};
use crate::report::inspect::{self, CompiledMethods, Inspection};
use crate::report::layout::Layouts;
use crate::report::run::RunReport;
use crate::report::{self, Classes, Subject};
use crate::runtime::journal;
use crate::{frontend, jdk};

#[derive(Args)]
struct Input {
    /// A source file, a class folder, a class file or a jar
    #[arg(value_name = "PROGRAM")]
    path: PathBuf,
    /// The libraries that it needs; -cp is the same
    #[arg(long, value_name = "PATH")]
    class_path: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

/// How to run the program.
#[derive(Args)]
struct Start {
    /// The class to run, if a folder has several or a jar names none
    #[arg(long, value_name = "CLASS")]
    main: Option<String>,
    /// An option for the VM, such as -Xmx1g; may be repeated
    #[arg(long, short = 'J', value_name = "OPTION", allow_hyphen_values = true)]
    vm_option: Vec<String>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  byval layout samples/Money.java
  byval layout app.jar Order java.lang.String --json")]
pub struct Layout {
    #[command(flatten)]
    input: Input,
    /// Only these classes; packages and enclosing classes may be left out
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
}

#[derive(Args)]
#[command(after_help = "Examples:
  byval inspect samples/Money.java
  byval inspect classes Order --method total --registers --vtable
  byval inspect samples/Mandelbrot.java --method stepsToEscape --asm")]
pub struct Inspect {
    #[command(flatten)]
    input: Input,
    /// Only these classes; packages and enclosing classes may be left out
    #[arg(value_name = "CLASS")]
    classes: Vec<String>,
    /// Only methods of this name, as NAME or CLASS.NAME; may be repeated
    #[arg(long, short, value_name = "NAME")]
    method: Vec<String>,
    /// Also show the register code that the interpreter runs
    #[arg(long, conflicts_with = "compiled")]
    registers: bool,
    /// Also show each class's virtual table
    #[arg(long, conflicts_with = "compiled")]
    vtable: bool,
    #[command(flatten)]
    compiled: Compiled,
    #[command(flatten)]
    start: Start,
    /// The program's arguments, for --ir and --asm
    #[arg(last = true, requires = "compiled")]
    arguments: Vec<String>,
}

#[derive(Args)]
#[group(id = "compiled")]
struct Compiled {
    /// Run the program, and show the optimized IR of its hot methods
    #[arg(long)]
    ir: bool,
    /// Run the program, and show the machine code of its hot methods
    #[arg(long)]
    asm: bool,
}

#[derive(Args)]
#[command(after_help = "Examples:
  byval compare samples/Mandelbrot.java
  byval compare app.jar --runs 3 --cache --html report.html -- --size 1000")]
pub struct Compare {
    #[command(flatten)]
    input: Input,
    /// The program's arguments; those that start with a dash go after --
    arguments: Vec<String>,
    /// How often each of the three runs
    #[arg(long, default_value_t = 5, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    runs: u32,
    /// Also simulate the caches, flat and boxed, with valgrind; this takes about 50 times as long as a run
    #[arg(long)]
    cache: bool,
    /// Also write one self-contained page with charts and the layouts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
}

/// Spells `-cp` as the option parser wants it, up to a `--`.
pub fn with_long_class_path(words: &[OsString]) -> Vec<OsString> {
    let mut words = words.to_vec();
    let options = words.iter_mut().take_while(|word| *word != "--");
    for word in options {
        if word == "-cp" || word == "-classpath" {
            *word = "--class-path".into();
        }
    }
    words
}

impl Input {
    fn subject(&self, start: Option<&Start>) -> Result<Subject, Error> {
        let libraries = self.class_path.as_deref().map(class_path::expand_wildcards);
        if !sources::is_source(&self.path) {
            return Ok(Subject::open(&self.path, libraries)?);
        }
        // The names of local variables label slots and registers.
        let mut options = vec!["-g".to_owned()];
        if let Some(start) = start {
            let words = start.vm_option.iter().cloned().chain([self.path.display().to_string()]);
            options.extend(launcher::parse(words)?.javac_options);
        }
        let options: Vec<OsString> = options.into_iter().map(OsString::from).collect();
        let class_path = libraries.as_ref().map(AsRef::as_ref);
        let program = frontend::compile_source_program(&jdk::locate()?, &self.path, class_path, &options)?;
        Ok(Subject::compiled(&self.path, program, libraries))
    }

    /// Starts the VM for `tool`, which tells whether it has anything to show.
    fn examine(
        &self,
        wanted: Vec<String>,
        start: Option<&Start>,
        tool: impl Fn(&Classes) -> report::Result<bool> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let subject = self.subject(start)?;
        let options = start.iter().flat_map(|start| start.vm_option.iter().cloned());
        let mut request = launcher::parse(options.chain(["-cp".to_owned(), subject.class_path(), "Main".to_owned()]))?;
        request.launch.tool = Some(Box::new(move |thread, loader| {
            let outcome = Classes::of(thread, loader, &subject, &wanted).and_then(|classes| tool(&classes));
            if succeeded(outcome) { 0 } else { FAILURE.into() }
        }));
        run::run(request)
    }
}

impl Start {
    fn command(&self, subject: &Subject, arguments: &[String]) -> Result<Vec<String>, Error> {
        Ok([&self.vm_option, &subject.java_arguments(self.main.as_deref())?, arguments].concat())
    }
}

/// Inside the VM there is no caller left to pass an error to.
fn succeeded(outcome: report::Result<bool>) -> bool {
    outcome.inspect_err(|error| eprintln!("error: {error}")).unwrap_or_default()
}

fn create(path: &Path) -> report::Result<File> {
    File::create(path).map_err(report::Error::io("write", path))
}

impl Layout {
    pub fn run(self) -> Result<(), Error> {
        let as_json = self.input.json;
        self.input.examine(self.classes, None, move |classes| {
            let layouts = Layouts::of(classes);
            report::print(&layouts, as_json, io::stdout()).map(|()| !layouts.has_failed())
        })
    }
}

impl Inspect {
    pub fn run(self) -> Result<(), Error> {
        if self.compiled.ir || self.compiled.asm {
            return self.run_program();
        }
        let as_json = self.input.json;
        let options = inspect::Options { methods: self.method, registers: self.registers, virtual_table: self.vtable };
        self.input.examine(self.classes, Some(&self.start), move |classes| {
            let inspection = Inspection::of(classes, &options)?;
            report::print(&inspection, as_json, io::stdout()).map(|()| !inspection.has_failed())
        })
    }

    fn run_program(self) -> Result<(), Error> {
        let subject = self.input.subject(Some(&self.start))?;
        let mut request = launcher::parse(self.start.command(&subject, &self.arguments)?)?;
        // Otherwise a short program could end before the compiler's thread has got to its methods.
        request.launch.vm.jit.push("wait".to_owned());
        CompiledMethods::watch(self.classes, self.method);
        let out = take_standard_output()?;
        let as_json = self.input.json;
        let Compiled { ir, asm } = self.compiled;
        let print = move || report::print(&CompiledMethods::collect(&subject, ir, asm)?, as_json, out.try_clone()?);
        request.launch.at_exit = Some(Box::new(move || succeeded(print().map(|()| true))));
        run::run(request)
    }
}

impl Compare {
    pub fn run(self) -> Result<(), Error> {
        let subject = &self.input.subject(Some(&self.start))?;
        let jdk_home = &jdk::locate()?;
        let command = self.start.command(subject, &self.arguments)?;
        let arguments = &self.arguments;
        let plan = Plan { subject, jdk_home, command, arguments, runs: self.runs, simulates_cache: self.cache };
        // A page that cannot be written is refused now, rather than after all the runs.
        if let Some(path) = &self.html {
            let folder = Path::new(".").join(path).with_file_name("");
            tempfile::tempfile_in(folder).map_err(report::Error::io("write", path))?;
        }
        let comparison = Comparison::run(&plan)?;
        report::print(&comparison, self.input.json, io::stdout())?;
        if let Some(path) = &self.html {
            let page = compare::page(&comparison, &plan)?;
            create(path)?.write_all(page.as_bytes())?;
        }
        if comparison.has_failed() {
            process::exit(FAILURE.into());
        }
        Ok(())
    }
}

/// Opens the journal if a report is wanted, and has it printed at exit.
pub fn arrange_report(request: &mut LaunchRequest) -> Result<(), Error> {
    if !request.wants_report {
        return Ok(());
    }
    let file = request.report_file.as_deref().map(create).transpose()?;
    let as_json = request.report_as_json;
    let journal = journal::open();
    let print = move || match &file {
        Some(file) => report::print(&RunReport::of(journal), as_json, file.try_clone()?),
        None => report::print(&RunReport::of(journal), as_json, io::stderr()),
    };
    request.launch.at_exit = Some(Box::new(move || succeeded(print().map(|()| true))));
    Ok(())
}
