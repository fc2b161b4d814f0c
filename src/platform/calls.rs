//! The ways into and out of compiled code.
//!
//! A compiled method takes no arguments on the stack and keeps no register for its caller but `r15`, which always holds
//! the thread. It leaves through one of three stubs, whose frames all start alike:
//!
//! ```text
//!   | the compiled frame | return address | thread | resume | what the stub saves ...
//!                        ^ ReturnSlot
//! ```
//!
//! A stub returns through the slot that `resume` names. That is its own, unless an exception or a deoptimization has
//! chosen one further up the stack.

use std::arch::naked_asm;
use std::sync::OnceLock;

const WORD: usize = size_of::<usize>();
const VECTOR: usize = 16;
const REGISTERS: usize = 16;

/// By the processor's numbers: `rdi` has the method, and `rsi`, `rdx`, `rcx`, `r8` and `r9` the arguments.
pub const METHOD_REGISTER: u8 = 7;
pub const INTEGER_ARGUMENTS: [u8; 5] = [6, 2, 1, 8, 9];
/// `rax`, `rcx`, `rdx`, `rsi`, `rdi`, and `r8` to `r10`.
pub const INTEGER_RESULTS: [u8; 8] = [0, 1, 2, 6, 7, 8, 9, 10];
/// Registers that carry floating-point arguments, and results.
pub const FLOATS: usize = 8;

/// The registers of a call: its arguments on the way in, and its results on the way out.
#[derive(Default)]
#[repr(C)]
pub struct CallRegisters {
    pub integers: [u64; INTEGER_RESULTS.len()],
    pub floats: [u64; FLOATS],
}

/// Where a call has left its return address on the machine stack.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ReturnSlot(usize);

impl ReturnSlot {
    const THREAD: usize = WORD;
    const RESUME: usize = 2 * WORD;
    const INTEGERS: usize = Self::RESUME + REGISTERS * WORD;
    const FLOATS: usize = Self::INTEGERS + REGISTERS * VECTOR;

    fn below<T>(self, bytes: usize) -> *mut T {
        (self.0 - bytes) as *mut T
    }

    /// So many bytes into the frame that has made the call.
    pub fn in_frame(self, offset: usize) -> *mut u64 {
        (self.0 + WORD + offset) as *mut u64
    }

    /// The slot of the call before this one, given the size of the frame between them.
    pub fn above(self, frame_bytes: usize) -> ReturnSlot {
        ReturnSlot(self.in_frame(frame_bytes) as usize)
    }

    /// Where the service stub keeps a register.
    pub fn saved_integer(self, number: u8) -> *mut u64 {
        self.below(Self::INTEGERS - usize::from(number) * WORD)
    }

    pub fn saved_float(self, number: u8) -> *mut u64 {
        self.below(Self::FLOATS - usize::from(number) * VECTOR)
    }

    /// # Safety
    /// The call must not have returned.
    pub unsafe fn return_address(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.below::<usize>(0).read() }
    }

    /// # Safety
    /// The call must not have returned, and its caller must be ready to go on at `address`.
    pub unsafe fn redirect(self, address: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.below::<usize>(0).write(address) };
    }

    /// # Safety
    /// The call must be to a stub that has not returned.
    pub unsafe fn thread(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.below::<usize>(Self::THREAD).read() }
    }

    /// Has the stub drop every frame up to another call, and return from that.
    ///
    /// # Safety
    /// As for [`ReturnSlot::thread`], and only compiled frames may lie between the two calls.
    pub unsafe fn return_through(self, other: ReturnSlot) {
        // SAFETY: the caller's promise.
        unsafe { self.below::<ReturnSlot>(Self::RESUME).write(other) };
    }

    /// Has the service stub return as a method does.
    ///
    /// # Safety
    /// The call must be to that stub, which must then return through a call that expects these results.
    pub unsafe fn set_results(self, results: &CallRegisters) {
        // SAFETY: the caller's promise.
        unsafe {
            for (number, bits) in INTEGER_RESULTS.into_iter().zip(results.integers) {
                self.saved_integer(number).write(bits);
            }
            for (number, bits) in (0..).zip(results.floats) {
                self.saved_float(number).write(bits);
            }
        }
    }
}

/// Calls compiled code.
///
/// # Safety
/// `entry` must be compiled code of `method`, `thread` the current thread, and the registers must fit its signature.
#[unsafe(naked)]
pub unsafe extern "C" fn call_compiled(method: usize, entry: usize, thread: usize, registers: &mut CallRegisters) {
    naked_asm!(
        ".irp r, rbp,rbx,r12,r13,r14,r15,rcx; push \\r; .endr",
        "mov rax, rsi; mov r15, rdx; mov rbx, rcx",
        "mov rsi, [rbx]; mov rdx, [rbx + 8]; mov rcx, [rbx + 16]; mov r8, [rbx + 24]; mov r9, [rbx + 32]",
        ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, qword ptr [rbx + 64 + 8 * \\n]; .endr",
        "call rax; pop rbx",
        "mov [rbx], rax; mov [rbx + 8], rcx; mov [rbx + 16], rdx; mov [rbx + 24], rsi",
        "mov [rbx + 32], rdi; mov [rbx + 40], r8; mov [rbx + 48], r9; mov [rbx + 56], r10",
        ".irp n, 0,1,2,3,4,5,6,7; movq qword ptr [rbx + 64 + 8 * \\n], xmm\\n; .endr",
        ".irp r, r15,r14,r13,r12,rbx,rbp; pop \\r; .endr",
        "ret",
    )
}

/// What the stubs call.
pub struct Runtime {
    /// For a call of a method that has no compiled code.
    pub interpret: unsafe fn(method: usize, registers: &mut CallRegisters, stub: ReturnSlot),
    pub serve: unsafe fn(stub: ReturnSlot),
}

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// Must precede any call of compiled code. Only the first call counts.
pub fn connect(runtime: Runtime) {
    RUNTIME.get_or_init(|| runtime);
}

fn runtime() -> &'static Runtime {
    RUNTIME.get().expect("it is connected before any code is compiled")
}

/// Pushes the thread and `resume`.
macro_rules! enter_stub {
    () => {
        "push r15; push rsp; add qword ptr [rsp], 8"
    };
}

/// Stands in for the compiled code of any method, whatever its signature.
#[inline(always)]
pub fn runtime_entry() -> usize {
    extern "C" fn dispatch(method: usize, registers: &mut CallRegisters, stub: ReturnSlot) {
        // SAFETY: this is the stub that it is for.
        unsafe { (runtime().interpret)(method, registers, stub) };
    }

    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(
            enter_stub!(),
            "sub rsp, 136",
            "mov [rsp], rsi; mov [rsp + 8], rdx; mov [rsp + 16], rcx; mov [rsp + 24], r8; mov [rsp + 32], r9",
            ".irp n, 5,6,7; mov qword ptr [rsp + 8 * \\n], 0; .endr",
            ".irp n, 0,1,2,3,4,5,6,7; movq qword ptr [rsp + 64 + 8 * \\n], xmm\\n; .endr",
            "mov rsi, rsp; mov rdx, [rsp + 136]",
            "call {dispatch}",
            "mov rax, [rsp]; mov rcx, [rsp + 8]; mov rdx, [rsp + 16]; mov rsi, [rsp + 24]",
            "mov rdi, [rsp + 32]; mov r8, [rsp + 40]; mov r9, [rsp + 48]; mov r10, [rsp + 56]",
            ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, qword ptr [rsp + 64 + 8 * \\n]; .endr",
            "mov rsp, [rsp + 136]; ret",
            dispatch = sym dispatch,
        )
    }

    stub as *const () as usize
}

/// Calls the C function in its first argument with its [`ReturnSlot`] in that place, and the other five as they are.
pub fn helper_stub() -> usize {
    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(enter_stub!(), "mov rax, rdi; mov rdi, [rsp]; push rdi; call rax", "mov rsp, [rsp + 8]; ret")
    }
    stub as *const () as usize
}

/// Saves every register, where the runtime can read and change it, and takes the stack at any alignment.
pub fn service_stub() -> usize {
    extern "C" fn dispatch(stub: ReturnSlot) {
        // SAFETY: this is the stub that it is for.
        unsafe { (runtime().serve)(stub) };
    }

    #[unsafe(naked)]
    unsafe extern "C" fn stub() {
        naked_asm!(
            enter_stub!(),
            // A second `rbx` holds the place of `rsp`.
            ".irp r, r15,r14,r13,r12,r11,r10,r9,r8,rdi,rsi,rbp,rbx,rbx,rdx,rcx,rax; push \\r; .endr",
            "sub rsp, 256",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups [rsp + 16 * \\n], xmm\\n; .endr",
            "mov rdi, [rsp + 384]; mov rbx, rsp; and rsp, -16",
            "call {dispatch}",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movups xmm\\n, [rbx + 16 * \\n]; .endr",
            "lea rsp, [rbx + 256]",
            ".irp r, rax,rcx,rdx,rbx,rbp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15; pop \\r; .endr",
            "mov rsp, [rsp]; ret",
            dispatch = sym dispatch,
        )
    }
    stub as *const () as usize
}
