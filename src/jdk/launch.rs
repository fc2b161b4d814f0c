//! A program's life: the VM starts, `main` runs, the last thread that is no daemon ends, and the process exits.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::{io, process};

use super::boot;
use super::c::libraries;
use super::classes::class_loading;
use super::host::exit::exit;
use super::host::image::Image;
use super::host::installation::Jdk;
use super::host::request::{Launch, Task};
use super::host::static_field::StaticField;
use super::jni;
use super::natives::string_array;
use super::stacks::{crash, traces};
use super::threads::{lifecycle, signals};
use crate::classfile::AccessFlags;
use crate::platform::callgrind;
use crate::platform::process::raise_file_limit;
use crate::platform::{clock::Clock, memory};
use crate::runtime::{Class, Method, Result, Thread, Vm, strings};
use crate::{arguments, heap, interpreter};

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
    jni::fill_table();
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
            let failure = traces::describe(*thread.catch(thrown));
            give_up(format!("the class library of the JDK in {} threw {failure}", jdk.home.display()))
        }
    };
    let outcome = run(thread, &jdk.launch);
    let status = i32::from(outcome.is_err());
    lifecycle::retire(thread, outcome);
    lifecycle::wait_for_user_threads(thread);
    // Whatever goes wrong in here, the process ends with the status of `main`.
    let _ = lifecycle::adopt(thread, group, Some("DestroyJavaVM"), false)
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
