//! What the options of `byval run` mean. They are those of `java` and a few more. They follow no convention that an
//! option parser knows (`-Xmx1g`, `-ea:com.acme...`, `@file`), so they are read here by hand.

use std::path::{Path, PathBuf};

use super::hotspot::{self, Value};
use super::line::{self, Line, name_and_value};
use super::usage::Error;
use super::{class_path, sources};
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
  -XX:MaxRAMPercentage=N, -XX:ActiveProcessorCount=N, -XX:+ExitOnOutOfMemoryError, and others that change behaviour
  --add-opens, --add-exports, --add-reads, --add-modules, --patch-module, and the other module options
  --enable-preview, --source VERSION, -version, @FILE

Examples:
  byval run -Xmx64m samples/Money.java
  byval run --report samples/Money.java";

/// All that the options ask for.
#[derive(Default)]
pub struct LaunchRequest {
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
const PROPERTY_OPTIONS: [(&str, &str, bool); 11] = [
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
];

const IGNORED_PREFIXES: &str = "-Xshare: -Xlog -Xmn -Xverify -noverify -verbose -Xbatch -Xnoclassgc -Xcheck: \
                                -Xdiag -Xdebug -splash: --illegal-access=";
const AGENT_PREFIXES: [&str; 4] = ["-javaagent:", "-agentlib:", "-agentpath:", "-Xrun"];
const IGNORE_UNKNOWN: &str = "IgnoreUnrecognizedVMOptions";

/// Reads a line whose words are all that counts: the environment does not.
pub fn parse(words: impl IntoIterator<Item = String>) -> Result<LaunchRequest, Error> {
    interpret(Line::read(words)?)
}

/// Applies the options in their order.
pub fn interpret(Line { options, operand, action, arguments }: Line) -> Result<LaunchRequest, Error> {
    let ignores_unknown =
        options.iter().rev().find_map(|option| option.strip_suffix(IGNORE_UNKNOWN)).is_some_and(|sign| sign == "-XX:+");
    let mut parser = Parser::default();
    for option in options {
        match parser.option(option) {
            Err(Error::Unknown(option)) if ignores_unknown => parser.request.ignored.push(option),
            outcome => outcome?,
        }
    }
    match (action, operand) {
        (Some(action), _) => parser.action(action)?,
        (_, Some(operand)) => parser.operand(operand),
        _ => return Err(Error::NothingToRun),
    }
    parser.request.launch.vm.heap.check()?;
    parser.request.launch.arguments = arguments;
    Ok(parser.request)
}

/// The value of an option that means nothing without one.
fn value_of(option: &str) -> Result<String, Error> {
    match name_and_value(option) {
        (name, None | Some("")) => Err(Error::NoValue(name.to_owned())),
        (_, Some(value)) => Ok(value.to_owned()),
    }
}

#[derive(Default)]
struct Parser {
    expects_jar: bool,
    expects_source: bool,
    request: LaunchRequest,
}

impl Parser {
    fn operand(&mut self, operand: String) {
        if self.expects_jar {
            self.request.class_path = Some(operand.clone());
            self.request.launch.task = Task::Jar(operand);
        } else if self.expects_source || sources::is_source(Path::new(&operand)) {
            self.request.source = Some(operand);
        } else {
            self.request.launch.task = Task::Class(operand);
        }
    }

    fn action(&mut self, option: String) -> Result<(), Error> {
        let launch = &mut self.request.launch;
        match name_and_value(&option) {
            ("-m" | "--module", _) => launch.task = Task::Module(value_of(&option)?),
            ("-d" | "--describe-module", _) => launch.task = Task::DescribeModule(value_of(&option)?),
            ("--list-modules", None) => launch.task = Task::ListModules,
            (name @ ("-version" | "--version"), None) => launch.version_to_stderr = Some(name == "-version"),
            ("-h" | "-?" | "-help" | "--help" | "-X", None) => self.request.wants_help = true,
            _ => return Err(Error::Unknown(option)),
        }
        Ok(())
    }

    fn option(&mut self, option: String) -> Result<(), Error> {
        let (name, attached) = name_and_value(&option);
        let name = if name == "-p" { "--module-path" } else { name };
        let value = || value_of(&option);
        if let Some(&(_, property, is_for_javac)) = PROPERTY_OPTIONS.iter().find(|(known, ..)| *known == name) {
            self.property_option(name, property, value()?, is_for_javac);
            return Ok(());
        }
        let request = &mut self.request;
        match name {
            "-cp" | "-classpath" | "--class-path" => request.class_path = attached.map(class_path::expand_wildcards),
            "--source" => {
                request.javac_options.extend(["--release".to_owned(), value()?]);
                self.expects_source = true;
            }
            "-encoding" => request.javac_options.extend([name.to_owned(), value()?]),
            "--stats" => request.launch.stats = Some(value()?.into()),
            "--report" => {
                request.wants_report = true;
                request.report_file = if attached.is_some() { Some(value()?.into()) } else { None };
            }
            "--stress" => self.stress(&value()?)?,
            "--jit" => request.launch.vm.jit.push(crate::jit::check_switch(value()?).map_err(Error::BadJitSwitch)?),
            _ => self.launcher_flag(option)?,
        }
        Ok(())
    }

    fn stress(&mut self, text: &str) -> Result<(), Error> {
        let (mode, seed) = text.split_once(':').unwrap_or((text, "1"));
        let vm = &mut self.request.launch.vm;
        let seed = seed.parse().map_err(|_| Error::BadStress)?;
        match mode {
            "gc" => vm.heap.stress = Some(seed),
            "deopt" | "jit" => vm.jit.push(format!("stress-{mode}={seed}")),
            _ => return Err(Error::BadStress),
        }
        Ok(())
    }

    fn property_option(&mut self, name: &str, property: &str, value: String, is_for_javac: bool) {
        let LaunchRequest { launch, javac_options, .. } = &mut self.request;
        let option = format!("{name}={value}");
        let mut property = property.to_owned();
        if property.ends_with('.') {
            property += &launch.properties.keys().filter(|key| key.starts_with(&property)).count().to_string();
        }
        launch.properties.insert(property, value);
        if is_for_javac {
            javac_options.push(option.clone());
        }
        launch.vm_arguments.push(option);
    }

    fn launcher_flag(&mut self, flag: String) -> Result<(), Error> {
        let launch = &mut self.request.launch;
        match flag.as_str() {
            "-jar" => self.expects_jar = true,
            "-showversion" | "--show-version" => launch.version_to_stderr = Some(flag == "-showversion"),
            "--json" => {
                self.request.wants_report = true;
                self.request.report_as_json = true;
            }
            "--perf-map" => launch.vm.jit.push("perf-map".to_owned()),
            "--callgrind" => launch.starts_callgrind = true,
            _ if flag.starts_with("-XshowSettings") => launch.show_settings = Some(flag),
            "-server" | "-client" | line::DISABLE_FILES => {}
            _ => {
                self.vm_flag(&flag)?;
                self.request.launch.vm_arguments.push(flag);
            }
        }
        Ok(())
    }

    fn vm_flag(&mut self, flag: &str) -> Result<(), Error> {
        let LaunchRequest { launch, javac_options, class_path, ignored, .. } = &mut self.request;
        let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| flag.strip_prefix(prefix));
        if let Some(property) = after(&["-D"]) {
            match property.split_once('=').unwrap_or((property, "")) {
                ("java.class.path", value) => *class_path = Some(value.to_owned()),
                (name, value) => _ = launch.properties.insert(name.to_owned(), value.to_owned()),
            }
        } else if let Some(text) = after(&["-Xmx"]) {
            launch.vm.heap.max_bytes = Some(Value { option: flag, text }.size()?);
        } else if let Some(text) = after(&["-Xms"]) {
            launch.vm.heap.initial_bytes = Some(Value { option: flag, text }.size()?);
        } else if let Some(text) = after(&["-Xss"]) {
            launch.vm.stack_bytes = Value { option: flag, text }.stack_bytes(1)?;
        } else if flag.starts_with("-XX:") {
            if !hotspot::apply(flag, launch)? && !flag.ends_with(IGNORE_UNKNOWN) {
                ignored.push(flag.to_owned());
            }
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
                ("-Xmixed", "") => launch.vm.execution = Execution::Mixed,
                ("-Xrs", "") => launch.flags.leaves_signals_alone = true,
                ("--finalization=enabled", "") => launch.vm.skips_finalizers = false,
                ("--finalization=disabled", "") => launch.vm.skips_finalizers = true,
                ("--boxed", "") => launch.vm.boxed = true,
                ("--show-module-resolution", "") => {
                    launch.properties.insert("jdk.module.showModuleResolution".to_owned(), "true".to_owned());
                }
                ("--enable-preview", "") => {
                    launch.vm.allows_preview = true;
                    javac_options.push(flag.to_owned());
                }
                _ => return Err(Error::Unknown(flag.to_owned())),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::argfiles;

    fn request(line: &str) -> LaunchRequest {
        parse(argfiles::split(line)).unwrap()
    }

    fn refusal(line: &str) -> String {
        parse(argfiles::split(line)).err().unwrap().to_string()
    }

    #[test]
    fn words_after_the_main_class_belong_to_the_program() {
        let LaunchRequest { launch, class_path, .. } = request("-cp a -Xmx1G -Dk=v=w -Dflag Main -Xint @file");
        assert_eq!((launch.task, class_path.as_deref()), (Task::Class("Main".into()), Some("a")));
        assert_eq!(launch.arguments, ["-Xint", "@file"]);
        assert_eq!(launch.vm_arguments, ["-Xmx1G", "-Dk=v=w", "-Dflag"]);
        assert_eq!((&*launch.properties["k"], &*launch.properties["flag"]), ("v=w", ""));
        assert_eq!(launch.vm.heap.max_bytes, Some(1 << 30));
    }

    #[test]
    fn a_jar_is_the_whole_class_path() {
        let LaunchRequest { launch, class_path, .. } = request("-cp a -jar -ea app.jar x");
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
    fn no_option_takes_another_for_its_value() {
        let module_options = PROPERTY_OPTIONS.map(|(name, ..)| name);
        let others = ["-p", "-m", "--module", "-d", "--source", "-encoding", "--stats", "--stress", "--jit"];
        for option in module_options.into_iter().chain(others) {
            assert!(refusal(&format!("{option} -cp a Main")).ends_with("but is followed by -cp"), "{option}");
            assert_eq!(refusal(&format!("{option}= Main")), format!("{option} needs a value"));
        }
        assert!(refusal("-cp -ea Main").ends_with("but is followed by -ea"));
        assert!(refusal("--stats Main.java word").ends_with("but is followed by Main.java"));
        assert_eq!(request("--stats=-x Main").launch.stats, Some("-x".into()));
    }

    #[test]
    fn unknown_options_may_be_forgiven() {
        assert_eq!(request("-Xnew -XX:+IgnoreUnrecognizedVMOptions Main").ignored, ["-Xnew"]);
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
