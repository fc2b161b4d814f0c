//! The `JavaVM`, by which threads that C has started join the VM and leave it.

use jni_sys::{JNI_EDETACHED, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMAttachArgs};

use super::convert::FromC;
use crate::heap::Local;
use crate::jdk::env::Env;
use crate::jdk::threads::lifecycle;
use crate::platform;
use crate::runtime::{Result, Thread};

type Attach = unsafe extern "C" fn(usize, &mut *const Env, Option<&JavaVMAttachArgs>) -> i32;

/// The table that a `JavaVM*` points to.
#[repr(C)]
pub struct Functions {
    reserved: [usize; 3],
    destroy: extern "C" fn() -> i32,
    attach: Attach,
    detach: extern "C" fn() -> i32,
    get_env: extern "C" fn(usize, &mut *const Env, i32) -> i32,
    attach_as_daemon: Attach,
}

static JAVA_VM: &Functions = &Functions {
    reserved: [0; 3],
    destroy,
    attach: attach::<false>,
    detach,
    get_env,
    attach_as_daemon: attach::<true>,
};

/// Whether this is one of the `JNI_VERSION_*` constants.
pub fn is_supported_version(version: i32) -> bool {
    matches!((version >> 16, version & 0xFFFF), (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19 | 20 | 21 | 24, 0))
}

/// `GetJavaVM`.
pub extern "C" fn get_java_vm(_: usize, vm: &mut &'static &'static Functions) -> i32 {
    *vm = &JAVA_VM;
    JNI_OK
}

#[unsafe(export_name = "JNI_GetCreatedJavaVMs")]
extern "C" fn get_created_java_vms(
    vms: Option<&mut &'static &'static Functions>,
    room: i32,
    count: Option<&mut i32>,
) -> i32 {
    if let Some(count) = count {
        *count = 1;
    }
    vms.filter(|_| room > 0).map_or(JNI_OK, |vm| get_java_vm(0, vm))
}

/// The launcher made the VM, and only it ends it.
extern "C" fn destroy() -> i32 {
    JNI_ERR
}

extern "C" fn get_env(_: usize, env: &mut *const Env, version: i32) -> i32 {
    let status = match Thread::current() {
        None => JNI_EDETACHED,
        Some(_) if is_supported_version(version) => JNI_OK,
        Some(_) => JNI_EVERSION,
    };
    *env = if status == JNI_OK { Env::current() } else { std::ptr::null() };
    status
}

unsafe extern "C" fn attach<const AS_DAEMON: bool>(
    _: usize,
    env: &mut *const Env,
    arguments: Option<&JavaVMAttachArgs>,
) -> i32 {
    if Thread::current().is_none() {
        let Ok(thread) = Thread::attach() else { return JNI_ERR };
        // SAFETY: JNI makes the caller pass a C string and a `jobject`, or null.
        if unsafe { adopt(thread, arguments, AS_DAEMON) }.is_err() {
            // SAFETY: this is the last use of the record.
            unsafe { thread.detach() };
            return JNI_ERR;
        }
        thread.mutator().leave_to_c();
    }
    *env = Env::current();
    JNI_OK
}

/// # Safety
/// The arguments are as JNI specifies them.
unsafe fn adopt(thread: &'static Thread, arguments: Option<&JavaVMAttachArgs>, is_daemon: bool) -> Result<()> {
    let (name, group) = arguments.map_or((0, 0), |arguments| (arguments.name as u64, arguments.group as u64));
    // SAFETY: the caller's promise.
    let (name, group) = unsafe { (Option::<String>::from_c(thread, name)?, Option::<Local>::from_c(thread, group)?) };
    lifecycle::adopt(
        thread,
        thread.non_null(group.as_ref().map(Local::handle).or(lifecycle::main_group()))?,
        name.as_deref(),
        is_daemon,
    )
}

/// Has the calling thread join the VM until it ends.
pub fn attach_for_life() -> bool {
    platform::thread::at_exit(|| _ = detach());
    // SAFETY: there are no arguments to get wrong.
    unsafe { attach::<true>(0, &mut std::ptr::null(), None) == JNI_OK }
}

extern "C" fn detach() -> i32 {
    match Thread::current() {
        Some(thread) if thread.stack.depth() > 0 => return JNI_ERR,
        Some(thread) => {
            thread.mutator().return_from_c();
            lifecycle::retire(thread, thread.check_pending());
            // SAFETY: this is the last use of the record.
            unsafe { thread.detach() };
        }
        None => {}
    }
    JNI_OK
}
