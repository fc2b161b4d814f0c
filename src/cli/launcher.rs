//! The options of `byval run`, which are those of `java` and a few more. They follow no convention that an option
//! parser knows (`-Xmx1g`, `-ea:com.acme...`, `@file`), so they are read here by hand.

use std::collections::VecDeque;
use std::io::Read;
use std::path::PathBuf;
use std::{fs, io};

use super::{argfiles, class_path};
use crate::jdk::{Launch, Task};
use crate::runtime::Execution;

pub const HELP: &str = "\
Forms:
  byval run [options] File.java [arguments]
  byval [run] [options] -cp PATH MainClass [arguments]
  byval [run] [options] -jar app.jar [arguments]
  byval [run] [options] -p PATH -m MODULE[/MainClass] [arguments]

Options of byval:
  --boxed                 Ignore the value marks, as another JVM would
  -encoding NAME          The encoding of the source files, if it is not UTF-8
  --stats=FILE            Write counters as JSON at exit
  --report[=FILE]         At exit, list the boxes allocated, the hot call sites and the deoptimizations
  --json                  Write that report as JSON
  --perf-map              Name compiled code for perf, in /tmp/perf-PID.map
  --callgrind             Under callgrind --instr-atstart=no, count from main on and leave out the JIT
  --jit=KEY[=VALUE]       Switch or dump a part of the JIT; may be repeated
  --stress=MODE[:SEED]    Look for faults in the VM: gc collects often, deopt fails guards, jit varies the compiler

Options of java:
  -cp, --class-path PATH  Folders, jars and `folder/*`, apart by colons [default: $CLASSPATH, or .]
  -DNAME=VALUE            Set a system property
  -Xmx, -Xms, -Xss SIZE   Largest heap, first heap, and stack of a thread, as in -Xmx512m
  -Xint, -Xcomp           Only interpret; compile each method at its first call
  -ea, -da, -esa, -dsa    Enable or disable assertions, as in -ea:com.acme...
  --add-opens, --add-exports, --add-reads, --add-modules, --patch-module, and the other module options
  --enable-preview, --source VERSION, -version, @FILE

Examples:
  byval run -Xmx64m samples/Money.java
  byval run --report samples/Money.java";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown option {0}")]
    Unknown(String),
    #[error("{0} needs a value")]
    NoValue(String),
    #[error("{0} needs a size, such as 512m or 2g")]
    BadSize(String),
    #[error("{0}: a stack must be between 64 KB and 1 GB")]
    BadStack(String),
    #[error("--stress needs gc, deopt or jit, and may have a number as its seed, as in --stress=gc:7")]
    BadStress,
    #[error("{0}")]
    BadJitSwitch(String),
    #[error("{0}: agents are not supported")]
    Agent(String),
    #[error("cannot read the argument file {0}: {1}")]
    ArgumentFile(String, io::Error),
    #[error("nothing to run: name a source file, a main class, -jar FILE or -m MODULE")]
    NothingToRun,
    #[error(transparent)]
    Heap(#[from] crate::heap::Error),
}

#[derive(Default)]
pub struct Request {
    pub launch: Launch,
    pub wants_help: bool,
    /// A source file to compile. Its classes then become the launch's task.
    pub source: Option<String>,
    pub class_path: Option<String>,
    /// The options that matter to the compilation of `source` too.
    pub javac_options: Vec<String>,
    /// Options of HotSpot that mean nothing here.
    pub ignored: Vec<String>,
    pub wants_report: bool,
    /// Without one, the report goes to standard error.
    pub report_file: Option<PathBuf>,
    pub report_as_json: bool,
}

/// Options whose value is a system property, and whether javac takes them too. A name that ends in a dot is numbered,
/// so that the option may be repeated.
const PROPERTY_OPTIONS: [(&str, &str, bool); 12] = [
    ("--module-path", "jdk.module.path", true),
    ("--upgrade-module-path", "jdk.module.upgrade.path", true),
    ("--limit-modules", "jdk.module.limitmods", true),
    ("--add-modules", "jdk.module.addmods.", true),
    ("--add-exports", "jdk.module.addexports.", true),
    ("--add-opens", "jdk.module.addopens.", false),
    ("--add-reads", "jdk.module.addreads.", false),
    ("--patch-module", "jdk.module.patch.", false),
    ("--enable-native-access", "jdk.module.enable.native.access.", false),
    ("--illegal-native-access", "jdk.module.illegal.native.access", false),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access", false),
    ("-XX:MaxDirectMemorySize", "sun.nio.MaxDirectMemorySize", false),
];

const IGNORED_PREFIXES: &str = "-XX: -Xshare: -Xlog -Xmn -Xverify -noverify -verbose -Xbatch -Xnoclassgc -Xcheck: -Xrs \
                                -Xdiag -Xdebug -splash: --finalization= --illegal-access=";
const AGENT_PREFIXES: [&str; 4] = ["-javaagent:", "-agentlib:", "-agentpath:", "-Xrun"];
/// As much of a `#!` line as the kernel reads.
const FIRST_LINE_BYTES: u64 = 256;
const STACK_BYTES: std::ops::RangeInclusive<usize> = 64 << 10..=1 << 30;

pub fn parse(words: impl IntoIterator<Item = String>) -> Result<Request, Error> {
    let mut parser = Parser { words: words.into_iter().collect(), ..Parser::default() };
    while !parser.is_done {
        match parser.next_word()? {
            Some(option) if option.starts_with('-') => parser.option(option)?,
            Some(operand) => parser.operand(operand),
            None => return Err(Error::NothingToRun),
        }
    }
    parser.request.launch.vm.heap.check()?;
    parser.request.launch.arguments = parser.words.into();
    Ok(parser.request)
}

#[derive(Default)]
struct Parser {
    words: VecDeque<String>,
    /// How many of the next words came from a file, and so cannot name another.
    words_from_file: usize,
    expects_jar: bool,
    expects_source: bool,
    is_done: bool,
    request: Request,
}

impl Parser {
    fn next_word(&mut self) -> Result<Option<String>, Error> {
        while let Some(word) = self.words.pop_front() {
            let is_from_file = self.words_from_file > 0;
            self.words_from_file -= usize::from(is_from_file);
            match word.strip_prefix('@').filter(|_| !is_from_file) {
                None => return Ok(Some(word)),
                Some(escaped) if escaped.starts_with('@') => return Ok(Some(escaped.to_owned())),
                Some(path) => {
                    let bytes = fs::read(path).map_err(|error| Error::ArgumentFile(path.to_owned(), error))?;
                    let words = argfiles::split(&String::from_utf8_lossy(&bytes));
                    self.words_from_file = words.len();
                    self.words = words.into_iter().chain(self.words.drain(..)).collect();
                }
            }
        }
        Ok(None)
    }

    fn finish(&mut self, task: Task) {
        self.request.launch.task = task;
        self.is_done = true;
    }

    fn operand(&mut self, operand: String) {
        if self.expects_jar {
            self.request.class_path = Some(operand.clone());
            self.finish(Task::Jar(operand));
        } else if self.expects_source || operand.ends_with(".java") || is_script(&operand) {
            self.request.source = Some(operand);
            self.finish(Task::Nothing);
        } else {
            self.finish(Task::Class(operand));
        }
    }

    /// Reads an option, of which one that takes a value has it after `=` or in the next word.
    fn option(&mut self, option: String) -> Result<(), Error> {
        let (name, attached) = option.split_once('=').map_or((&*option, None), |(name, value)| (name, Some(value)));
        let mut value = || match attached {
            Some(value) => Ok(value.to_owned()),
            None => self.next_word()?.ok_or_else(|| Error::NoValue(name.to_owned())),
        };
        let name = if name == "-p" { "--module-path" } else { name };
        if let Some(&(_, property, is_for_javac)) = PROPERTY_OPTIONS.iter().find(|known| known.0 == name) {
            let value = value()?;
            return self.property_option(name, property, value, is_for_javac);
        }
        match name {
            "-cp" | "-classpath" | "--class-path" => {
                self.request.class_path = Some(class_path::expand_wildcards(&value()?))
            }
            "-m" | "--module" => value().map(|module| self.finish(Task::Module(module)))?,
            "-d" | "--describe-module" => value().map(|module| self.finish(Task::DescribeModule(module)))?,
            "--source" => {
                let version = value()?;
                self.request.javac_options.extend(["--release".to_owned(), version]);
                self.expects_source = true;
            }
            "-encoding" => value().map(|encoding| self.request.javac_options.extend([name.to_owned(), encoding]))?,
            "--stats" => self.request.launch.stats = Some(value()?.into()),
            "--report" => (self.request.wants_report, self.request.report_file) = (true, attached.map(PathBuf::from)),
            "--stress" => value().and_then(|mode| self.stress(&mode))?,
            "--jit" => {
                let switch = crate::jit::check_switch(value()?).map_err(Error::BadJitSwitch)?;
                self.request.launch.vm.jit.push(switch);
            }
            _ => self.launcher_flag(option)?,
        }
        Ok(())
    }

    fn stress(&mut self, text: &str) -> Result<(), Error> {
        let (mode, seed) = text.split_once(':').unwrap_or((text, "1"));
        let (vm, seed) = (&mut self.request.launch.vm, seed.parse().map_err(|_| Error::BadStress)?);
        match mode {
            "gc" => vm.heap.stress = Some(seed),
            "deopt" | "jit" => vm.jit.push(format!("stress-{mode}={seed}")),
            _ => return Err(Error::BadStress),
        }
        Ok(())
    }

    fn property_option(&mut self, name: &str, property: &str, value: String, is_for_javac: bool) -> Result<(), Error> {
        let Request { launch, javac_options, .. } = &mut self.request;
        let option = format!("{name}={value}");
        let value = if name.starts_with("-XX:") { size(&option, &value)?.to_string() } else { value };
        let mut property = property.to_owned();
        if property.ends_with('.') {
            property += &launch.properties.keys().filter(|key| key.starts_with(&property)).count().to_string();
        }
        launch.properties.insert(property, value);
        javac_options.extend(is_for_javac.then(|| option.clone()));
        launch.vm_arguments.push(option);
        Ok(())
    }

    fn launcher_flag(&mut self, flag: String) -> Result<(), Error> {
        let launch = &mut self.request.launch;
        match flag.as_str() {
            "-jar" => self.expects_jar = true,
            "-h" | "-?" | "-help" | "--help" | "-X" => (self.request.wants_help, self.is_done) = (true, true),
            "-version" | "--version" | "-showversion" | "--show-version" => {
                launch.version_to_stderr = Some(!flag.starts_with("--"));
                self.is_done = !flag.contains("show");
            }
            "--json" => (self.request.wants_report, self.request.report_as_json) = (true, true),
            "--perf-map" => launch.vm.jit.push("perf-map".to_owned()),
            "--callgrind" => launch.starts_callgrind = true,
            "--list-modules" => self.finish(Task::ListModules),
            _ if flag.starts_with("-XshowSettings") => launch.show_settings = Some(flag),
            "-server" | "-client" | "-Xmixed" => {}
            _ => {
                self.vm_flag(&flag)?;
                self.request.launch.vm_arguments.push(flag);
            }
        }
        Ok(())
    }

    fn vm_flag(&mut self, flag: &str) -> Result<(), Error> {
        let Request { launch, javac_options, class_path, ignored, .. } = &mut self.request;
        let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| flag.strip_prefix(prefix));
        if let Some(property) = after(&["-D"]) {
            match property.split_once('=').unwrap_or((property, "")) {
                ("java.class.path", value) => *class_path = Some(value.to_owned()),
                (name, value) => _ = launch.properties.insert(name.to_owned(), value.to_owned()),
            }
        } else if let Some(text) = after(&["-Xmx", "-XX:MaxHeapSize="]) {
            launch.vm.heap.max_bytes = Some(size(flag, text)?);
        } else if let Some(text) = after(&["-Xms", "-XX:InitialHeapSize="]) {
            launch.vm.heap.initial_bytes = Some(size(flag, text)?);
        } else if let Some(text) = after(&["-Xss"]) {
            launch.vm.stack_bytes = Some(size(flag, text)?).filter(|bytes| STACK_BYTES.contains(bytes));
            launch.vm.stack_bytes.ok_or_else(|| Error::BadStack(flag.to_owned()))?;
        } else if let Some(path) = after(&["-Xbootclasspath/a:"]) {
            let paths = launch.properties.entry("jdk.boot.class.path.append".to_owned());
            paths.and_modify(|paths| *paths += &format!(":{path}")).or_insert_with(|| path.to_owned());
        } else if after(&AGENT_PREFIXES).is_some() {
            return Err(Error::Agent(flag.to_owned()));
        } else if IGNORED_PREFIXES.split(' ').any(|prefix| flag.starts_with(prefix)) {
            ignored.push(flag.to_owned());
        } else {
            match flag.split_once(':').unwrap_or((flag, "")) {
                ("-ea" | "-enableassertions", scope) => launch.assertions.set(scope, true),
                ("-da" | "-disableassertions", scope) => launch.assertions.set(scope, false),
                ("-esa" | "-enablesystemassertions", "") => launch.assertions.in_system_classes = true,
                ("-dsa" | "-disablesystemassertions", "") => launch.assertions.in_system_classes = false,
                ("-Xint", "") => launch.vm.execution = Execution::Interpreted,
                ("-Xcomp", "") => launch.vm.execution = Execution::Compiled,
                ("--boxed", "") => launch.vm.boxed = true,
                ("--show-module-resolution", "") => {
                    launch.properties.insert("jdk.module.showModuleResolution".to_owned(), "true".to_owned());
                }
                ("--enable-preview", "") => {
                    launch.enable_preview = true;
                    javac_options.push(flag.to_owned());
                }
                _ => return Err(Error::Unknown(flag.to_owned())),
            }
        }
        Ok(())
    }
}

/// Whether this is a file whose `#!` line names byval or java. A shell script may have the name of the class it starts.
fn is_script(path: &str) -> bool {
    let mut start = Vec::new();
    let is_read = fs::File::open(path).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    let line = start.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    is_read && line.starts_with("#!") && (line.contains("byval") || line.contains("java"))
}

fn size(option: &str, text: &str) -> Result<usize, Error> {
    let unit = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let (digits, scale) = unit.map_or((text, 1), |unit| (&text[..text.len() - 1], 1024 << (10 * unit)));
    let bytes = digits.parse::<usize>().ok().and_then(|number| number.checked_mul(scale));
    bytes.ok_or_else(|| Error::BadSize(option.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(line: &str) -> Request {
        parse(argfiles::split(line)).unwrap()
    }

    fn refusal(line: &str) -> String {
        parse(argfiles::split(line)).err().unwrap().to_string()
    }

    #[test]
    fn words_after_the_main_class_belong_to_the_program() {
        let Request { launch, class_path, .. } = request("-cp a -Xmx1G -Dk=v=w -Dflag Main -Xint @file");
        assert_eq!((launch.task, class_path.as_deref()), (Task::Class("Main".into()), Some("a")));
        assert_eq!(launch.arguments, ["-Xint", "@file"]);
        assert_eq!(launch.vm_arguments, ["-Xmx1G", "-Dk=v=w", "-Dflag"]);
        assert_eq!((&*launch.properties["k"], &*launch.properties["flag"]), ("v=w", ""));
        assert_eq!(launch.vm.heap.max_bytes, Some(1 << 30));
    }

    #[test]
    fn a_jar_is_the_whole_class_path() {
        let Request { launch, class_path, .. } = request("-cp a -jar -ea app.jar x");
        assert_eq!((launch.task, class_path.as_deref()), (Task::Jar("app.jar".into()), Some("app.jar")));
    }

    #[test]
    fn repeated_module_options_are_numbered() {
        let properties = request("--add-opens a/b=c --add-opens=d/e=f -p mods -m app").launch.properties;
        let expected =
            [("jdk.module.addopens.0", "a/b=c"), ("jdk.module.addopens.1", "d/e=f"), ("jdk.module.path", "mods")];
        assert!(properties.iter().map(|(key, value)| (&**key, &**value)).eq(expected));
    }

    #[test]
    fn wrong_usage_is_named() {
        assert_eq!(refusal("--fast Main"), "unknown option --fast");
        assert_eq!(refusal("-cp"), "-cp needs a value");
        assert!(refusal("-Xint").starts_with("nothing to run"));
        assert!(["all", "gc:x"].iter().all(|mode| refusal(&format!("--stress={mode} Main")).contains("deopt or jit")));
        assert!(refusal("-javaagent:a.jar Main").contains("agents"));
        for size in ["", "12q", "é", "99999999999t"] {
            assert!(refusal(&format!("-Xmx{size} Main")).contains("needs a size"));
        }
    }
}
