//! Accesses through `Unsafe` that fault, as one does in a mapped file that has been cut short.
//!
//! The signal handler skips the instruction and leaves a note in the thread. A native then throws `InternalError`;
//! compiled code deoptimizes to just before the access, so that the native meets the fault again.

use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst, compiler_fence};

use crate::platform::executable;
use crate::runtime::{Fault, Result, Thread};

#[derive(Default)]
pub(in crate::runtime) struct RawAccess {
    is_under_way: AtomicBool,
    has_faulted: AtomicBool,
}

impl Thread {
    /// Where the `bool` is that compiled code tests after an access.
    pub const HAS_FAULTED_OFFSET: usize = offset_of!(Thread, raw_access.has_faulted);

    /// Runs `access`, which must be harmless whatever it reads and whichever of its writes are dropped.
    #[inline]
    pub fn surviving_faults<R>(&self, access: impl FnOnce() -> R) -> R {
        self.raw_access.is_under_way.store(true, Relaxed);
        compiler_fence(SeqCst);
        let result = access();
        compiler_fence(SeqCst);
        self.raw_access.is_under_way.store(false, Relaxed);
        result
    }

    /// The same, and throws if there was a fault.
    #[inline]
    pub fn throwing_on_fault<R>(&'static self, access: impl FnOnce() -> R) -> Result<R> {
        self.forget_fault();
        let result = self.surviving_faults(access);
        if !self.raw_access.has_faulted.load(Relaxed) {
            return Ok(result);
        }
        self.forget_fault();
        Err(self.throw(Fault::Internal, "a fault occurred in an unsafe memory access operation"))
    }

    #[inline]
    pub fn forget_fault(&self) {
        self.raw_access.has_faulted.store(false, Relaxed);
    }

    /// For the signal handler: tells whether a bus error at this instruction will be reported, and notes it if so.
    pub fn takes_fault_at(&self, instruction: usize) -> bool {
        let is_compiled = executable::owner_of(instruction) != 0;
        let is_taken = self.raw_access.is_under_way.load(Relaxed) || is_compiled;
        self.raw_access.has_faulted.store(is_taken, Relaxed);
        is_taken
    }
}
