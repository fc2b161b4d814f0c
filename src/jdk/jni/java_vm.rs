//! The `JavaVM`, by which threads that C has started join the VM and leave it.

use std::ffi::c_char;

use super::convert::FromC;
use super::env::Env;
use crate::heap::Ref;
use crate::jdk::threads;
use crate::platform;
use crate::runtime::{Result, Thread};

pub const NEWEST_VERSION: i32 = 24 << 16;

const OK: i32 = 0;
const FAILED: i32 = -1;
const DETACHED: i32 = -2;
const WRONG_VERSION: i32 = -3;

type Attach = unsafe extern "C" fn(usize, &mut *const Env, Option<&AttachArguments>) -> i32;

#[repr(C)]
pub struct Functions {
    reserved: [usize; 3],
    destroy: extern "C" fn() -> i32,
    attach: Attach,
    detach: extern "C" fn() -> i32,
    get_env: extern "C" fn(usize, &mut *const Env, i32) -> i32,
    attach_as_daemon: Attach,
}

#[repr(C)]
struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: u64,
}

static JAVA_VM: &Functions = &Functions {
    reserved: [0; 3],
    destroy,
    attach: attach::<false>,
    detach,
    get_env,
    attach_as_daemon: attach::<true>,
};

pub fn is_supported_version(version: i32) -> bool {
    matches!((version >> 16, version & 0xFFFF), (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19 | 20 | 21 | 24, 0))
}

pub extern "C" fn get_java_vm(_: usize, vm: &mut &'static &'static Functions) -> i32 {
    *vm = &JAVA_VM;
    OK
}

#[unsafe(export_name = "JNI_GetCreatedJavaVMs")]
extern "C" fn get_created_java_vms(
    vms: Option<&mut &'static &'static Functions>,
    room: i32,
    count: Option<&mut i32>,
) -> i32 {
    count.into_iter().for_each(|count| *count = 1);
    vms.filter(|_| room > 0).map_or(OK, |vm| get_java_vm(0, vm))
}

/// The launcher made the VM, and only it ends it.
extern "C" fn destroy() -> i32 {
    FAILED
}

extern "C" fn get_env(_: usize, env: &mut *const Env, version: i32) -> i32 {
    let status = match Thread::current() {
        None => DETACHED,
        Some(_) if is_supported_version(version) => OK,
        Some(_) => WRONG_VERSION,
    };
    *env = if status == OK { Env::current() } else { std::ptr::null() };
    status
}

unsafe extern "C" fn attach<const AS_DAEMON: bool>(
    _: usize,
    env: &mut *const Env,
    arguments: Option<&AttachArguments>,
) -> i32 {
    if Thread::current().is_none() {
        let Ok(thread) = Thread::attach() else { return FAILED };
        // SAFETY: JNI makes the caller pass a C string and a handle, or null.
        if unsafe { adopt(thread, arguments, AS_DAEMON) }.is_err() {
            thread.detach();
            return FAILED;
        }
        thread.mutator().leave_to_c();
    }
    *env = Env::current();
    OK
}

/// # Safety
/// The arguments are as JNI specifies them.
unsafe fn adopt(thread: &'static Thread, arguments: Option<&AttachArguments>, is_daemon: bool) -> Result<()> {
    let (name, group) = arguments.map_or((0, 0), |arguments| (arguments.name as u64, arguments.group));
    // SAFETY: the caller's promise.
    let (name, group) = unsafe { (Option::<String>::from_c(thread, name)?, Option::<Ref>::from_c(thread, group)?) };
    threads::adopt(thread, thread.non_null(group.or_else(threads::main_group))?, name.as_deref(), is_daemon)
}

/// Has the calling thread join the VM until it ends.
pub fn attach_for_life() -> bool {
    platform::thread::at_exit(|| _ = detach());
    // SAFETY: there are no arguments to get wrong.
    unsafe { attach::<true>(0, &mut std::ptr::null(), None) == OK }
}

extern "C" fn detach() -> i32 {
    match Thread::current() {
        Some(thread) if thread.stack.depth() > 0 => return FAILED,
        Some(thread) => {
            thread.mutator().return_from_c();
            threads::retire(thread, thread.check_pending());
            thread.detach();
        }
        None => {}
    }
    OK
}
