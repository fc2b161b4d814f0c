//! Operating-system threads whose start either succeeds or fails with an error.
//!
//! The standard library maps a signal stack from inside each new thread, and aborts the process if the kernel has no
//! mapping left to give. A program can bring that about with many threads or mapped files.

use std::ffi::{CString, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use super::memory::Mapping;

/// Room to report a crash that has used up the thread's own stack.
const SIGNAL_STACK_BYTES: usize = 64 << 10;
/// What the kernel keeps of a name.
const MAX_NAME_BYTES: usize = 15;

struct Start<'a> {
    name: CString,
    work: Box<dyn FnOnce() + Send + 'a>,
}

/// Runs `work` on a thread that nobody waits for.
pub fn spawn(name: &str, stack_bytes: usize, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // SAFETY: the work borrows nothing, and the thread has just been made.
    unsafe { libc::pthread_detach(start(name, stack_bytes, Box::new(work))?) };
    Ok(())
}

/// Runs `work` on this thread and on as many of `helpers` others as will start, and waits for all.
pub fn run_with_helpers(name: &str, helpers: usize, stack_bytes: usize, work: &(dyn Fn() + Sync)) {
    struct Joined(libc::pthread_t);

    impl Drop for Joined {
        fn drop(&mut self) {
            // SAFETY: the thread is joinable, and joined only here.
            unsafe { libc::pthread_join(self.0, std::ptr::null_mut()) };
        }
    }

    // SAFETY: each thread is joined before this returns or unwinds.
    let started = (0..helpers).map_while(|_| unsafe { start(name, stack_bytes, Box::new(work)) }.ok());
    let _all: Vec<Joined> = started.map(Joined).collect();
    work();
}

/// # Safety
/// What `work` borrows must outlive the thread.
unsafe fn start(name: &str, stack_bytes: usize, work: Box<dyn FnOnce() + Send + '_>) -> io::Result<libc::pthread_t> {
    let name = CString::new(name[..name.floor_char_boundary(MAX_NAME_BYTES)].replace('\0', " "))?;
    let start = Box::into_raw(Box::new(Start { name, work }));
    let mut attributes = MaybeUninit::uninit();
    let mut thread = 0;
    // SAFETY: the attributes are initialized first and destroyed last. The box goes to the new thread, or comes back.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        let status = match libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes) {
            0 => libc::pthread_create(&mut thread, attributes.as_ptr(), run, start.cast()),
            refusal => refusal,
        };
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if status != 0 {
            drop(Box::from_raw(start));
            return Err(io::Error::from_raw_os_error(status));
        }
    }
    Ok(thread)
}

extern "C" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `start` has given up this box.
    let Start { name, work } = *unsafe { Box::from_raw(start.cast::<Start<'_>>()) };
    // SAFETY: the name is a C string that is short enough.
    unsafe { libc::pthread_setname_np(libc::pthread_self(), name.as_ptr()) };
    // Without it the thread runs all the same.
    let _signal_stack = Mapping::reserve(SIGNAL_STACK_BYTES).map(SignalStack::install);
    work();
    std::ptr::null_mut()
}

struct SignalStack {
    _memory: Mapping,
}

impl SignalStack {
    fn install(memory: Mapping) -> SignalStack {
        let stack = libc::stack_t { ss_sp: memory.as_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
        // SAFETY: the memory stays mapped until `drop` has withdrawn it.
        unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) };
        SignalStack { _memory: memory }
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        let none = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: no signal handler is running.
        unsafe { libc::sigaltstack(&none, std::ptr::null_mut()) };
    }
}

/// Has `farewell` run when the calling thread ends, in place of any earlier one.
pub fn at_exit(farewell: fn()) {
    unsafe extern "C" fn call(farewell: *mut c_void) {
        // SAFETY: only such functions are stored under the key.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(farewell)() };
    }
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the destructor fits what `at_exit` stores.
        (unsafe { libc::pthread_key_create(&mut key, Some(call)) } == 0).then_some(key)
    });
    if let Some(key) = *KEY {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(key, farewell as *const c_void) };
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn helpers_have_ended_when_the_work_returns() {
        static FAREWELLS: AtomicUsize = AtomicUsize::new(0);
        let runs = AtomicUsize::new(0);
        run_with_helpers("a name that is longer than the kernel allows", 3, 1 << 20, &|| {
            runs.fetch_add(1, SeqCst);
            at_exit(|| _ = FAREWELLS.fetch_add(1, SeqCst));
        });
        assert_eq!((runs.load(SeqCst), FAREWELLS.load(SeqCst)), (4, 3));
    }

    #[test]
    fn a_stack_that_cannot_be_mapped_is_an_error() {
        assert!(spawn("huge", 1 << 60, || unreachable!()).is_err());
    }
}
