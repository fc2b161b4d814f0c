//! The ways into and out of compiled code.
//!
//! Compiled methods use Cranelift's `tail` convention with no stack arguments: the first integer argument is the method
//! itself, and `r15` always holds the thread.

use std::arch::naked_asm;
use std::ops::Range;
use std::sync::OnceLock;

use super::liveness::{Call, Live};

const WORD: usize = size_of::<usize>();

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

    /// The frames of this one's callers, for as long as they return to addresses that `is_compiled` accepts.
    ///
    /// # Safety
    /// The frame must stay active while they are taken, and accepted code must keep a frame pointer.
    pub unsafe fn callers(mut self, is_compiled: impl Fn(usize) -> bool) -> impl Iterator<Item = MachineFrame> {
        std::iter::from_fn(move || {
            // SAFETY: the caller's promise.
            let (caller, return_address) = unsafe { (*(self.0 as *const usize), self.return_address()) };
            is_compiled(return_address).then(|| {
                let words = std::mem::replace(&mut self.0, caller) + 2 * WORD..caller;
                MachineFrame { return_address, words }
            })
        })
    }
}

/// The frame of a compiled method that is waiting for a call.
pub struct MachineFrame {
    /// Where it will go on.
    pub return_address: usize,
    pub words: Range<usize>,
}

impl MachineFrame {
    /// Visits the addresses of the words that will be read again.
    pub fn visit_live_words(&self, live: &Live, visit: &mut dyn FnMut(usize)) {
        self.words.clone().step_by(WORD).filter(|word| live.has_word(word - self.words.start)).for_each(visit);
    }

    /// The same for the registers that a stub has pushed, if that is what this frame has called.
    pub fn visit_live_words_of_stub(&self, live: &Live, call: Call, visit: &mut dyn FnMut(usize)) {
        let (kept, vector_words) = (live.kept().len(), 32);
        let pushed = live.pushed().chain(std::iter::repeat_n(false, vector_words));
        // Above them are the return address, the frame pointer and the thread.
        let addresses = (4..).map(|below| self.words.start - below * WORD);
        let pushed = addresses.zip(pushed).take(if call.preserves { usize::MAX } else { kept });
        pushed.filter(|(_, is_live)| *is_live).for_each(|(address, _)| visit(address));
    }
}

/// Starts a stub's frame. The registers that a callee keeps are cleared, or Rust code would save what is stale in them
/// where nobody could tell.
macro_rules! enter_stub {
    () => {
        "push rbp; mov rbp, rsp; push r15; .irp r, rbx,r12,r13,r14; push \\r; xor \\r, \\r; .endr"
    };
}

macro_rules! leave_stub {
    () => {
        "mov rbx, [rbp - 16]; mov r12, [rbp - 24]; mov r13, [rbp - 32]; mov r14, [rbp - 40]; leave; ret"
    };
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
            enter_stub!(),
            "push 0; sub rsp, 128; .irp n, 5,6,7; mov [rsp + 8 * \\n], rbx; .endr",
            "mov [rsp], rsi; mov [rsp + 8], rdx; mov [rsp + 16], rcx; mov [rsp + 24], r8; mov [rsp + 32], r9",
            ".irp n, 0,1,2,3,4,5,6,7; movq qword ptr [rsp + 64 + 8 * \\n], xmm\\n; .endr",
            "mov rsi, r15; mov rdx, rsp; mov rcx, rbp",
            "call {dispatch}",
            "mov rax, [rsp]; mov rcx, [rsp + 8]; mov rdx, [rsp + 16]; mov rsi, [rsp + 24]",
            "mov rdi, [rsp + 32]; mov r8, [rsp + 40]; mov r9, [rsp + 48]; mov r10, [rsp + 56]",
            ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, qword ptr [rsp + 64 + 8 * \\n]; .endr",
            leave_stub!(),
            dispatch = sym dispatch,
        )
    }

    stub as *const () as usize
}

/// Calls the function in its first argument with the stub's [`FramePointer`] in that place, and the other five as they are.
pub fn runtime_stub() -> usize {
    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(enter_stub!(), "push 0; mov rax, rdi; mov rdi, rbp; call rax", leave_stub!())
    }
    stub as *const () as usize
}

/// As [`runtime_stub`], but every register comes back as it was. They wait on the stack, where the collector sees them.
pub fn preserving_stub() -> usize {
    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(
            enter_stub!(),
            ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; push \\r; .endr",
            "sub rsp, 256",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups [rsp + 16 * \\n], xmm\\n; .endr",
            "mov rax, rdi; mov rdi, rbp; call rax",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups xmm\\n, [rsp + 16 * \\n]; .endr",
            "add rsp, 256",
            ".irp r, r11,r10,r9,r8,rdi,rsi,rdx,rcx,rax; pop \\r; .endr",
            leave_stub!(),
        )
    }
    stub as *const () as usize
}
