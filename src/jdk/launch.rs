//! A program's life: the VM starts, `main` runs, the last thread that is no daemon ends, and the process exits.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io, process};

use indexmap::IndexMap;

use super::boot::{self, Jdk, StaticField, jdk};
use super::flags::Flags;
use super::image::Image;
use super::natives::string_array;
use super::{Assertions, class_loading, crash, libraries, signals, threads};
use crate::classfile::AccessFlags;
use crate::platform::callgrind;
use crate::platform::process::raise_file_limit;
use crate::platform::resources::Allowance;
use crate::platform::{clock::Clock, memory};
use crate::runtime::{Class, Loader, Method, Options, Result, Thread, Vm, strings, vm};
use crate::{arguments, heap, interpreter};

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Task {
    #[default]
    Nothing,
    Class(String),
    Jar(String),
    /// `MODULE` or `MODULE/CLASS`.
    Module(String),
    ListModules,
    DescribeModule(String),
}

#[derive(Default)]
pub struct Launch {
    pub task: Task,
    pub arguments: Vec<String>,
    pub properties: IndexMap<String, String>,
    pub vm: Options,
    pub flags: Flags,
    pub allowance: Allowance,
    /// The options as they were given, for the program to read.
    pub vm_arguments: Vec<String>,
    pub assertions: Assertions,
    /// Whether to print the version first, and if so whether to standard error.
    pub version_to_stderr: Option<bool>,
    /// The `-XshowSettings` option.
    pub show_settings: Option<String>,
    pub stats: Option<PathBuf>,
    /// Whether callgrind is to start counting at `main`.
    pub starts_callgrind: bool,
    /// Runs in place of the task, with the application's class loader, and returns the exit status.
    pub tool: Option<Box<Tool>>,
    /// Given a binary name, may supply a class file to the application's class loader ahead of the class path.
    pub late_classes: Option<Box<LateClasses>>,
    /// Runs when the program has ended, and tells whether all went well.
    pub at_exit: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

pub type LateClasses = dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync;
pub type Tool = dyn Fn(&'static Thread, &'static Loader) -> i32 + Send + Sync;

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("cannot use the JDK in {0}: {1}")]
    Jdk(PathBuf, io::Error),
    #[error("cannot start the main thread: {0}")]
    MainThread(io::Error),
}

/// About what the classes and the code of start-up take.
const BOOT_METADATA_BYTES: usize = 9 << 20;

const HELPER: &str = "sun/launcher/LauncherHelper";
const WITH_ARGUMENTS: &str = "([Ljava/lang/String;)V";

/// Runs a program and exits with its status. The calling thread stays to receive signals.
pub fn launch(jdk_home: &Path, launch: Launch) -> std::result::Result<Infallible, LaunchError> {
    let started_at = Clock::MONOTONIC.nanos();
    launch.allowance.install();
    if launch.flags.raises_file_limit {
        raise_file_limit();
    }
    let unusable = |error| LaunchError::Jdk(jdk_home.to_owned(), error);
    let image = Image::open(jdk_home).map_err(unusable)?;
    let libjava = libraries::open(jdk_home, &jdk_home.join("lib/libjava.so")).map_err(unusable)?;
    let jdk = Jdk { home: jdk_home.to_owned(), image, libjava, launch, started_at }.install();
    signals::prepare();
    crash::report_crashes();
    let main = std::thread::Builder::new().stack_size(Thread::machine_stack_bytes(jdk.launch.vm.stack_bytes));
    main.name("main".to_owned()).spawn(|| live(jdk)).map_err(LaunchError::MainThread)?;
    signals::dispatch_forever()
}

fn live(jdk: &'static Jdk) {
    let give_up = |why: String| -> ! {
        eprintln!("error: cannot start the VM: {why}");
        process::exit(1)
    };
    memory::expect_allocations(BOOT_METADATA_BYTES);
    let thread = Vm::start(jdk.launch.vm.clone(), jdk, interpreter::execute).unwrap_or_else(|why| give_up(why));
    let group = match boot::boot(thread) {
        Ok(group) => group.unwrap_or_else(|| process::exit(1)),
        Err(thrown) => {
            let failure = super::traces::describe(*thread.catch(thrown));
            give_up(format!("the class library of the JDK in {} threw {failure}", jdk.home.display()))
        }
    };
    let outcome = run(thread, &jdk.launch);
    let status = i32::from(outcome.is_err());
    threads::retire(thread, outcome);
    threads::wait_for_user_threads(thread);
    // Whatever goes wrong in here, the process ends with the status of `main`.
    let _ = threads::adopt(thread, group, Some("DestroyJavaVM"), false)
        .and_then(|()| thread.call_static("java/lang/Shutdown", "shutdown", "()V", arguments![]));
    exit(status);
}

fn run(thread: &'static Thread, launch: &Launch) -> Result<()> {
    let text = |text: &str| strings::new(thread, text);
    if let Some(option) = &launch.show_settings {
        let max_bytes = heap::statistics().max_bytes as i64;
        let arguments = arguments![true, text(option)?, 0_i64, max_bytes, 0_i64];
        thread.call_static(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V", arguments)?;
    }
    if let Some(to_stderr) = launch.version_to_stderr {
        thread.call_static("java/lang/VersionProps", "print", "(Z)V", arguments![to_stderr])?;
    }
    if let Some(tool) = &launch.tool {
        exit(tool(thread, class_loading::system_loader(thread)?));
    }
    let (mode, what) = match &launch.task {
        Task::Class(name) => match plain_main(thread, name) {
            Some((class, main)) => return call_main(thread, class, main, launch),
            None => (1, name),
        },
        Task::Jar(path) => (2, path),
        Task::Module(name) => (3, name),
        Task::Nothing => return Ok(()),
        Task::ListModules => return thread.call_static(HELPER, "listModules", "()V", arguments![]).map(drop),
        Task::DescribeModule(name) => {
            thread.call_static(HELPER, "initOutput", "(Z)V", arguments![false])?;
            let descriptor = "(Ljava/lang/String;)V";
            return thread.call_static(HELPER, "describeModule", descriptor, arguments![text(name)?]).map(drop);
        }
    };
    // The helper exits with a message of its own unless there is a `main` to call.
    let descriptor = "(ZILjava/lang/String;)Ljava/lang/Class;";
    let mirror = thread.call_static(HELPER, "checkAndLoadMain", descriptor, arguments![true, mode, text(what)?])?;
    let class = Class::from_mirror(mirror.get());
    let descriptor = if StaticField::find(thread, HELPER, "noArgMain")?.is_true() { "()V" } else { WITH_ARGUMENTS };
    call_main(thread, class, class.resolve_method(thread, "main", descriptor, class.is_interface())?, launch)
}

/// The usual case, which is worth finding without the JDK's launcher classes and reflection. They explain any failure.
fn plain_main(thread: &'static Thread, name: &str) -> Option<(&'static Class, &'static Method)> {
    let loaded = class_loading::system_loader(thread).and_then(|loader| loader.load(thread, &name.replace('.', "/")));
    let class =
        loaded.and_then(|class| class.link(thread).map(|()| class)).map_err(|thrown| thread.catch(thrown)).ok()?;
    let main = class.declared_method("main", WITH_ARGUMENTS)?;
    main.flags.contains(AccessFlags::PUBLIC | AccessFlags::STATIC).then_some((class, main))
}

fn call_main(thread: &'static Thread, class: &'static Class, main: &'static Method, launch: &Launch) -> Result<()> {
    launch.starts_callgrind.then(callgrind::start);
    class.initialize(thread)?;
    let takes_words = !main.parsed_descriptor().parameters.is_empty();
    let mut arguments = if takes_words { arguments![string_array(thread, &launch.arguments)?] } else { arguments![] };
    if main.is_static() {
        return thread.call(main, arguments).map(drop);
    }
    let instance = thread.instantiate(class)?;
    thread.call(class.resolve_method(thread, "<init>", "()V", false)?, arguments![&instance])?;
    arguments.insert(0, instance.into());
    thread.call_virtual(main, arguments).map(drop)
}

pub fn exit(status: i32) -> ! {
    let has_failed = jdk().launch.at_exit.as_ref().is_some_and(|at_exit| !at_exit());
    let status = if has_failed && status == 0 { 1 } else { status };
    if let Some(path) = &jdk().launch.stats {
        let heap = heap::statistics();
        let stats = serde_json::json!({
            "allocated_bytes": heap.allocated_bytes,
            "gc_count": heap.collections,
            "gc_milliseconds": heap.collection_time.as_millis() as u64,
            "compiled_methods": vm().compiled_methods.load(Relaxed),
            "deoptimizations": vm().deoptimizations.load(Relaxed),
        });
        if let Err(error) = fs::write(path, format!("{stats:#}\n")) {
            eprintln!("error: cannot write {}: {error}", path.display());
            end_process(status.max(1));
        }
    }
    end_process(status)
}

/// The exit handlers of C libraries take apart what Java threads may still be calling, so those stop first.
fn end_process(status: i32) -> ! {
    match Thread::current().map(Thread::mutator) {
        Some(mutator) => mutator.running(|| mutator.stop_the_world(|| process::exit(status))),
        None => process::exit(status),
    }
}
