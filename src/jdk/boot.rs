//! Brings the class library up, as `System.initPhase1`, `2` and `3` expect to be, and finds its classes.

use super::classes::{boot_loader, modules};
use super::host::installation::Jdk;
use super::host::static_field::StaticField;
use super::services::references;
use super::threads::lifecycle;
use super::{jni, tables};
use crate::arguments;
use crate::heap::Handle;
use crate::runtime::{BootClass, Library, Method, Native, Result, Thread};

impl Library for Jdk {
    fn boot_class(&self, name: &str) -> Option<BootClass> {
        let bytes = self.image.class("java.base", name).or_else(|| boot_loader::class_outside_base(name))?;
        Some(BootClass { bytes })
    }

    fn bind_native(&self, thread: &'static Thread, method: &'static Method) -> Result<Native> {
        tables::find(method).map_or_else(|| jni::bind(thread, method), Ok)
    }

    fn collected(&self) {
        references::wake_handler();
    }

    fn forget_unloaded(&self) {
        modules::forget_unloaded();
    }

    fn ran_out_of_memory(&self, thread: &'static Thread) {
        self.launch.flags.out_of_memory.carry_out(thread);
    }
}

/// Returns the main thread's group, or `None` if the module system has refused its options and said why.
pub fn boot(thread: &'static Thread) -> Result<Option<Handle<'static>>> {
    const SYSTEM: &str = "java/lang/System";
    for class in ["java/lang/String", SYSTEM, "java/lang/Class"] {
        thread.initialized_class(class)?;
    }
    for (name, value) in [("ADDRESS_SIZE0", size_of::<usize>() as i32), ("PAGE_SIZE", 4096), ("UNALIGNED_ACCESS", 1)] {
        StaticField::find(thread, "jdk/internal/misc/UnsafeConstants", name)?.set(thread, value)?;
    }
    let group = lifecycle::create_main_group(thread)?;
    lifecycle::adopt(thread, group, Some("main"), false)?;
    // Their initializers hand out access objects, which others expect to be there.
    for class in ["java/lang/Module", "java/lang/reflect/AccessibleObject", "java/lang/ref/Reference"] {
        thread.initialized_class(class)?;
    }
    thread.call_static(SYSTEM, "initPhase1", "()V", arguments![])?;
    thread.prepare_last_resorts()?;
    if thread.call_static(SYSTEM, "initPhase2", "(ZZ)I", arguments![true, false])?.get::<i32>() != 0 {
        return Ok(None);
    }
    thread.call_static(SYSTEM, "initPhase3", "()V", arguments![])?;
    crate::jit::install();
    Ok(Some(group))
}
