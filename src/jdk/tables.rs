//! The native methods that are written in Rust. Each topic has a table: a function that matches on [`names`] and is
//! asked once for each native method of a boot class, at its first call. What no table knows is looked for in C.

use super::c::foreign;
use super::classes::{assertions, boot_loader, class_loading, modules};
use super::natives::{names, zero};
use super::raw::{invoke, unsafe_memory, unsafe_runtime};
use super::reflection;
use super::services::{management, objects, references, system};
use super::stacks::{stack_walker, traces};
use super::threads::{lifecycle, signals, thread_states};
use crate::runtime::{Method, Native};

const TABLES: &[fn(&'static Method) -> Option<Native>] = &[
    objects::natives,
    system::natives,
    lifecycle::natives,
    thread_states::natives,
    traces::natives,
    stack_walker::natives,
    class_loading::natives,
    modules::natives,
    boot_loader::natives,
    references::natives,
    signals::natives,
    assertions::natives,
    management::natives,
    foreign::natives,
    unsafe_memory::natives,
    unsafe_runtime::natives,
    reflection::natives,
    invoke::natives,
];

/// The code for a method, if it is one of those written in Rust.
pub fn find(method: &'static Method) -> Option<Native> {
    if !method.class().loader.is_boot() {
        return None;
    }
    let (class, name) = names(method);
    // These would register functions of HotSpot's.
    if name == "registerNatives" && (class.starts_with("java/lang/") || class.starts_with("jdk/internal/")) {
        return Some(zero());
    }
    TABLES.iter().find_map(|table| table(method))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use crate::classfile::{AccessFlags, ClassFile};
    use crate::heap::Handle;
    use crate::jdk::natives::{Unused, native};
    use crate::jdk::{self, Launch};
    use crate::runtime::{Class, Fault, Loader, Thread, known, vm};

    /// The test starts itself again with this in the environment, since a VM ends its process.
    const IN_CHILD: &str = "BYVAL_NATIVES_TEST";

    /// Binds every native method of the JDK, which checks the types of each that is written in Rust.
    #[test]
    fn every_native_fits_its_descriptor() {
        if std::env::var_os(IN_CHILD).is_some() {
            let launch = Launch { tool: Some(Box::new(|thread, _| bind_all(thread))), ..Launch::default() };
            let Err(error) = jdk::launch(&jdk::locate().unwrap(), launch);
            panic!("{error}");
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child
            .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
            .env(IN_CHILD, "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        let bound: usize = report.trim().strip_suffix(" bound").and_then(|count| count.parse().ok()).expect(&report);
        assert!(bound > 400, "{report}");
    }

    /// The internal names of all classes in the JDK's image.
    fn class_names() -> Vec<String> {
        let home = jdk::locate().unwrap();
        let listing = Command::new(home.join("bin/jimage")).arg("list").arg(home.join("lib/modules")).output().unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap();
        listing.lines().filter_map(|line| line.trim().strip_suffix(".class")).map(str::to_owned).collect()
    }

    /// Returns how many natives do not fit.
    fn bind_all(thread: &'static Thread) -> i32 {
        let (mut bound, mut misfits) = (0, 0);
        for name in thread.blocking(class_names) {
            let Some(found) = vm().library.boot_class(&name) else { continue };
            let file = ClassFile::parse(found.bytes).unwrap();
            if !file.methods.iter().any(|method| method.flags.contains(AccessFlags::NATIVE)) {
                continue;
            }
            let class = Loader::boot().load(thread, &name).unwrap();
            for method in class.methods.iter().filter(|method| method.is_native()) {
                match method.native(thread) {
                    Ok(_) => bound += 1,
                    // It is in a C library that is not loaded, or belongs to a feature that byval lacks.
                    Err(thrown) if thread.is_throwing(Fault::UnsatisfiedLink) => drop(thread.catch(thrown)),
                    Err(thrown) => {
                        eprintln!("{}", Thread::describe(*thread.catch(thrown)));
                        misfits += 1;
                    }
                }
            }
        }
        assert_wrong_types_are_refused(thread);
        eprintln!("{bound} bound");
        misfits
    }

    fn assert_wrong_types_are_refused(thread: &'static Thread) {
        let is_instance = known().class.declared_method("isInstance", "(Ljava/lang/Object;)Z").unwrap();
        let wrong = [
            native!(|_, _: &Class, _: i64| Ok(true)),
            native!(|_, _: String, _: Handle| Ok(true)),
            native!(|_, _: &Class, _: Handle, _: Unused| Ok(true)),
            native!(|_, _: &Class, _: Handle| Ok(1)),
            native!(|_, _: &Class, _: Handle| Ok(())),
        ];
        for native in wrong {
            let thrown = is_instance.bind_native(thread, native).err().expect("the types are wrong");
            assert!(Fault::Internal.includes(*thread.catch(thrown)));
        }
    }
}
