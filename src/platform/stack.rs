//! The machine stack: its bounds, and making the registers visible on it.

use std::arch::asm;
use std::hint::black_box;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::ptr;

/// The usable addresses of the current thread's stack, which grows down from `end` towards `start`.
pub fn bounds() -> Range<usize> {
    let mut attributes = MaybeUninit::uninit();
    let (mut lowest, mut size) = (ptr::null_mut(), 0);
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

/// Calls `f` with an address above which the stack holds every live value of the callers and all that `f` captured.
/// Those words stay put until `f` returns, so another thread may scan them meanwhile.
#[inline(never)]
pub fn with_registers_saved<R, F: FnOnce(usize) -> R>(f: F) -> R {
    #[inline(never)]
    fn call_below<R, F: FnOnce(usize) -> R>(f: &mut ManuallyDrop<F>, top: usize) -> R {
        // SAFETY: the one caller never uses `f` again.
        (unsafe { ManuallyDrop::take(f) })(top)
    }

    // A callee-saved register either still has the caller's value, or the prologue has pushed that value.
    let mut registers = [0_usize; 6];
    // SAFETY: writes the six words of `registers` and nothing else.
    unsafe {
        asm!(
            "mov [rax], rbx", "mov [rax + 8], rbp", "mov [rax + 16], r12",
            "mov [rax + 24], r13", "mov [rax + 32], r14", "mov [rax + 40], r15",
            in("rax") registers.as_mut_ptr(),
            options(nostack, preserves_flags),
        );
    }
    let mut f = ManuallyDrop::new(f);
    let result = call_below(black_box(&mut f), stack_pointer());
    black_box((&registers, &f));
    result
}

/// Overwrites the stack just below the caller, where returned functions have left words that look like references.
#[inline(never)]
pub fn wipe_dead_frames() {
    black_box(&mut [0_usize; 512]);
}
