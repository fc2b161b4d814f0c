//! The ways into and out of compiled code.
//!
//! Compiled methods use Cranelift's `tail` convention with no stack arguments: the first integer argument is the method
//! itself, and `r15` always holds the thread.

use std::arch::naked_asm;
use std::sync::OnceLock;

/// Registers that carry arguments, after the one for the method.
pub const INTEGER_ARGUMENTS: usize = 5;
pub const INTEGER_RESULTS: usize = 8;
/// Registers that carry floating-point arguments, and results.
pub const FLOATS: usize = 8;

/// The registers of a call: its arguments on the way in, and its results on the way out.
#[derive(Default)]
#[repr(C)]
pub struct CallRegisters {
    pub integers: [u64; INTEGER_RESULTS],
    pub floats: [u64; FLOATS],
}

/// The address of a machine frame's saved frame pointer, with its return address above.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct FramePointer(usize);

impl FramePointer {
    /// # Safety
    /// The frame must be active.
    pub unsafe fn return_address(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { *(self.0 as *const usize).add(1) }
    }

    /// # Safety
    /// The frame must be that of an active [`runtime_stub`] or [`preserving_stub`].
    pub unsafe fn thread(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { *(self.0 as *const usize).sub(1) }
    }

    /// # Safety
    /// The frame must be active, and its caller must keep a frame pointer.
    pub unsafe fn caller(self) -> FramePointer {
        // SAFETY: the caller's promise.
        FramePointer(unsafe { *(self.0 as *const usize) })
    }
}

/// Calls compiled code.
///
/// # Safety
/// `entry` must be compiled code of `method`, `thread` the current thread, and the registers must fit its signature.
#[unsafe(naked)]
pub unsafe extern "C" fn call_compiled(method: usize, entry: usize, thread: usize, registers: &mut CallRegisters) {
    naked_asm!(
        "push rbp; mov rbp, rsp; push r15; push rbx",
        "mov rax, rsi; mov r15, rdx; mov rbx, rcx",
        "mov rsi, [rbx]; mov rdx, [rbx + 8]; mov rcx, [rbx + 16]; mov r8, [rbx + 24]; mov r9, [rbx + 32]",
        ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, qword ptr [rbx + 64 + 8 * \\n]; .endr",
        "call rax",
        "mov [rbx], rax; mov [rbx + 8], rcx; mov [rbx + 16], rdx; mov [rbx + 24], rsi",
        "mov [rbx + 32], rdi; mov [rbx + 40], r8; mov [rbx + 48], r9; mov [rbx + 56], r10",
        ".irp n, 0,1,2,3,4,5,6,7; movq qword ptr [rbx + 64 + 8 * \\n], xmm\\n; .endr",
        "pop rbx; pop r15; pop rbp; ret",
    )
}

/// What runs when compiled code calls a method that has none.
pub type RuntimeEntry = fn(method: usize, thread: usize, registers: &mut CallRegisters, exit: FramePointer);

static RUNTIME_ENTRY: OnceLock<RuntimeEntry> = OnceLock::new();

pub fn set_runtime_entry(entry: RuntimeEntry) {
    RUNTIME_ENTRY.get_or_init(|| entry);
}

/// Stands in for the compiled code of any method, whatever its signature.
#[inline(always)]
pub fn runtime_entry() -> usize {
    extern "C" fn dispatch(method: usize, thread: usize, registers: &mut CallRegisters, exit: FramePointer) {
        RUNTIME_ENTRY.get().expect("it is set before any code is compiled")(method, thread, registers, exit);
    }

    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(
            "push rbp; mov rbp, rsp; sub rsp, 128",
            "mov [rsp], rsi; mov [rsp + 8], rdx; mov [rsp + 16], rcx; mov [rsp + 24], r8; mov [rsp + 32], r9",
            ".irp n, 0,1,2,3,4,5,6,7; movq qword ptr [rsp + 64 + 8 * \\n], xmm\\n; .endr",
            "mov rsi, r15; mov rdx, rsp; mov rcx, rbp",
            "call {dispatch}",
            "mov rax, [rsp]; mov rcx, [rsp + 8]; mov rdx, [rsp + 16]; mov rsi, [rsp + 24]",
            "mov rdi, [rsp + 32]; mov r8, [rsp + 40]; mov r9, [rsp + 48]; mov r10, [rsp + 56]",
            ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, qword ptr [rsp + 64 + 8 * \\n]; .endr",
            "leave; ret",
            dispatch = sym dispatch,
        )
    }

    stub as *const () as usize
}

/// Calls the function in its first argument with the stub's [`FramePointer`] in that place, and the other five as they are.
pub fn runtime_stub() -> usize {
    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!("push rbp; mov rbp, rsp; push r15; push r15", "mov rax, rdi; mov rdi, rbp; call rax", "leave; ret")
    }
    stub as *const () as usize
}

/// As [`runtime_stub`], but every register comes back as it was. They wait on the stack, where the collector sees them.
pub fn preserving_stub() -> usize {
    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(
            "push rbp; mov rbp, rsp; push r15",
            ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; push \\r; .endr",
            "sub rsp, 256",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups [rsp + 16 * \\n], xmm\\n; .endr",
            "mov rax, rdi; mov rdi, rbp; call rax",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups xmm\\n, [rsp + 16 * \\n]; .endr",
            "add rsp, 256",
            ".irp r, r11,r10,r9,r8,rdi,rsi,rdx,rcx,rax; pop \\r; .endr",
            "leave; ret",
        )
    }
    stub as *const () as usize
}
