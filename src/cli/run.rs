//! `byval run`: turns a request into a launch, compiling first if it names a source file.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, iter, process};

use super::launcher::{self, LaunchRequest};
use super::line::Line;
use super::{Error, argfiles, class_path, explain, stand_in, tools, usage};
use crate::frontend;
use crate::jdk::{self, Task};

/// Reads the command line, and the options in the environment.
pub fn parse(words: &[OsString]) -> Result<LaunchRequest, usage::Error> {
    let mut words = words.iter().map(|word| word.to_string_lossy().into_owned()).peekable();
    // The kernel passes all the options of a `#!` line as one word.
    let joined =
        words.next_if(|word| word.starts_with("--source ")).into_iter().flat_map(|text| argfiles::split(&text));
    launcher::interpret(Line::read_with_variables(joined.chain(words))?)
}

/// Returns only if the program cannot be started.
pub fn run(mut request: LaunchRequest) -> Result<(), Error> {
    tools::arrange_report(&mut request)?;
    let LaunchRequest { mut launch, source, class_path, javac_options, ignored, .. } = request;
    if !ignored.is_empty() {
        eprintln!("warning: ignoring {}, which byval has no use for", ignored.join(" "));
    }
    if let Task::Jar(path) = &launch.task {
        fs::metadata(path).map_err(|error| Error::Jar(path.clone(), error))?;
    }
    let jdk_home = jdk::locate()?;
    let given = class_path.or_else(|| Some(class_path::expand_wildcards(&env::var("CLASSPATH").ok()?)));
    let mut class_path = given.clone().unwrap_or_default();
    frontend::keep_cached(class_path.split(':').map(Path::new));
    if let Some(source) = source {
        let mut options: Vec<OsString> = javac_options.into_iter().map(OsString::from).collect();
        if launch.vm.allows_preview && !options.contains(&"--release".into()) {
            options.push(format!("--release={}", jdk::RELEASE).into());
        }
        let libraries = given.as_ref().map(AsRef::as_ref);
        let program = frontend::compile_source_program(&jdk_home, Path::new(&source), libraries, &options)?;
        // The root of the sources is there for its resources.
        let classes = program.classes.display();
        let root = program.source_root.display();
        class_path = format!("{classes}:{root}:{}", given.as_deref().unwrap_or("."));
        launch.task = Task::Class(program.main_class.clone());
        let siblings = frontend::Siblings::new(&jdk_home, program, libraries, options);
        launch.late_classes = Some(Box::new(move |name| {
            siblings.class_file(name).unwrap_or_else(|error| process::exit(explain(&error.into()).into()))
        }));
    }

    let mut set = |name: &str, value: String| _ = launch.properties.entry(name.to_owned()).or_insert(value);
    set("java.class.path", class_path);
    match stand_in::java_home(&jdk_home) {
        Ok(home) => set("java.home", home.display().to_string()),
        Err(error) => eprintln!("warning: a JVM that this program starts from java.home will not be byval: {error}"),
    }
    if let Task::Module(module) = &launch.task {
        set("jdk.module.main", module.split('/').next().unwrap_or_default().to_owned());
    }
    if let Task::Class(what) | Task::Jar(what) | Task::Module(what) = &launch.task {
        set("sun.java.command", iter::once(what).chain(&launch.arguments).cloned().collect::<Vec<_>>().join(" "));
    }
    match jdk::launch(&jdk_home, launch)? {}
}
