//! Tells valgrind's callgrind tool what to measure. Without it, a request is a few instructions that do nothing.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FIRST_REQUEST: usize = (b'C' as usize) << 24 | (b'T' as usize) << 16;
const TOGGLE_COLLECTION: usize = FIRST_REQUEST + 2;
const START_INSTRUMENTATION: usize = FIRST_REQUEST + 4;

static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// Valgrind takes four rotations that add up to none, and an exchange of `rbx` with itself, for a request.
fn request(code: usize) {
    let words = [code, 0, 0, 0, 0, 0];
    // SAFETY: the sequence changes only the flags and, under valgrind, `rdx`.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") 0_usize => _, options(nostack),
        );
    }
}

/// Starts the simulation of a run that began with `--instr-atstart=no`.
pub fn start() {
    HAS_STARTED.store(true, Relaxed);
    request(START_INSTRUMENTATION);
}

/// Leaves what this thread does in `action` out of the counts that [`start`] began.
pub fn uncounted<R>(action: impl FnOnce() -> R) -> R {
    let has_started = HAS_STARTED.load(Relaxed);
    has_started.then(|| request(TOGGLE_COLLECTION));
    let result = action();
    has_started.then(|| request(TOGGLE_COLLECTION));
    result
}
