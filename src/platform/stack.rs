//! The machine stack: its bounds, and how much of it is in use.

use std::arch::asm;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

/// The usable addresses of the current thread's stack, which grows down from `end` towards `start`.
pub fn bounds() -> Range<usize> {
    let mut attributes = MaybeUninit::uninit();
    let mut lowest = ptr::null_mut();
    let mut size = 0;
    // SAFETY: the attributes are initialized by the first call, read by the second and freed by the third.
    unsafe {
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        assert_eq!(status, 0, "the C library cannot find this thread's stack");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    lowest as usize..lowest as usize + size
}

/// The stack pointer of the calling function.
#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
