//! C calls whose shape is known only at run time, in both directions, by the System V convention for x86-64.

use std::arch::asm;
use std::ffi::{c_char, c_int, c_void};

use smallvec::SmallVec;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// The two registers in which a C function may return. A function that returns this type fills both, so that it can
/// serve callers of any result type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Returned {
    integer: u64,
    float: f64,
}

impl Returned {
    pub fn new(bits: u64) -> Returned {
        Returned { integer: bits, float: f64::from_bits(bits) }
    }

    pub fn set(&mut self, bits: u64, is_floating: bool) {
        if is_floating { self.float = f64::from_bits(bits) } else { self.integer = bits }
    }

    /// The result's bits. Those above its type's width may be anything.
    pub fn bits(self, is_floating: bool) -> u64 {
        if is_floating { self.float.to_bits() } else { self.integer }
    }
}

/// The arguments of one call to C.
#[derive(Default)]
pub struct Arguments {
    integers: SmallVec<[u64; INTEGER_REGISTERS]>,
    floats: SmallVec<[u64; FLOAT_REGISTERS]>,
    stack: SmallVec<[u64; 8]>,
}

impl Arguments {
    /// Adds an integer, a pointer, or the bits of a `float` or a `double`.
    pub fn push(&mut self, bits: u64, is_floating: bool) {
        match is_floating {
            false if self.integers.len() < INTEGER_REGISTERS => self.integers.push(bits),
            true if self.floats.len() < FLOAT_REGISTERS => self.floats.push(bits),
            _ => self.push_on_stack(bits),
        }
    }

    /// Adds a word of a structure that is passed in memory.
    pub fn push_on_stack(&mut self, bits: u64) {
        self.stack.push(bits);
    }

    /// # Safety
    /// `function` is a C function that takes these arguments, and they meet its contract.
    pub unsafe fn call(&self, function: *const c_void) -> Returned {
        // SAFETY: passed on to the caller.
        unsafe { self.call_for_two(function)[0] }
    }

    /// Also yields the second register of each bank, in which a small structure may return.
    ///
    /// # Safety
    /// As for [`Arguments::call`].
    pub unsafe fn call_for_two(&self, function: *const c_void) -> [Returned; 2] {
        let integer = |index: usize| self.integers.get(index).copied().unwrap_or(0);
        let float = |index: usize| f64::from_bits(self.floats.get(index).copied().unwrap_or(0));
        let [mut first, mut second] = [Returned::new(0); 2];
        // SAFETY: the stack stays aligned to 16 bytes and is restored from r12, which the callee preserves.
        unsafe {
            asm!(
                "mov r12, rsp",
                "test al, 1",
                "jz 3f",
                "push rax",
                "jmp 3f",
                "2: push qword ptr [r10 + rax * 8]",
                "3: sub rax, 1",
                "jnc 2b",
                "mov eax, {float_registers}",
                "call r11",
                "mov rsp, r12",
                float_registers = const FLOAT_REGISTERS,
                inout("rax") self.stack.len() as u64 => first.integer,
                in("r10") self.stack.as_ptr(), in("r11") function, out("r12") _,
                in("rdi") integer(0), in("rsi") integer(1), inout("rdx") integer(2) => second.integer,
                in("rcx") integer(3), in("r8") integer(4), in("r9") integer(5),
                inout("xmm0") float(0) => first.float,
                inout("xmm1") float(1) => second.float, in("xmm2") float(2), in("xmm3") float(3),
                in("xmm4") float(4), in("xmm5") float(5), in("xmm6") float(6), in("xmm7") float(7),
                clobber_abi("C"),
            );
        }
        [first, second]
    }
}

/// What a C `va_list` points to.
#[repr(C)]
pub struct VaList {
    next_integer: u32,
    next_float: u32,
    stack: *const u64,
    /// The integer registers, 8 bytes each, and then the float registers, 16 bytes each.
    registers: *mut u8,
}

impl VaList {
    /// Takes an integer or a pointer, or the bits of a `double`, which is also how C passes a `float` here.
    ///
    /// # Safety
    /// The caller passed one more argument, of that kind.
    pub unsafe fn take(&mut self, is_floating: bool) -> u64 {
        const INTEGERS_END: u32 = INTEGER_REGISTERS as u32 * 8;
        const FLOATS_END: u32 = INTEGERS_END + FLOAT_REGISTERS as u32 * 16;
        let (next, step, end) = if is_floating {
            (&mut self.next_float, 16, FLOATS_END)
        } else {
            (&mut self.next_integer, 8, INTEGERS_END)
        };
        // SAFETY: the convention puts the argument that the caller vouches for in one of these two places.
        unsafe {
            if *next >= end {
                return self.take_from_stack();
            }
            *next += step;
            self.registers.add((*next - step) as usize).cast::<u64>().read()
        }
    }

    /// # Safety
    /// The caller passed one more word on the stack.
    pub unsafe fn take_from_stack(&mut self) -> u64 {
        self.stack = self.stack.wrapping_add(1);
        // SAFETY: passed on to the caller.
        unsafe { self.stack.sub(1).read() }
    }

    /// Sets the second result registers of a [`variadic_function`], which reloads them from where it saved them.
    pub fn return_second(&mut self, second: Returned) {
        // SAFETY: every list has room for all registers, and these are the places of rdx and xmm1.
        unsafe {
            self.registers.add(16).cast::<u64>().write(second.integer);
            self.registers.add(64).cast::<f64>().write(second.float);
        }
    }

    /// # Safety
    /// As for [`VaList::take`].
    pub unsafe fn take_pointer<T>(&mut self) -> *mut T {
        // SAFETY: passed on to the caller.
        unsafe { self.take(false) as *mut T }
    }
}

/// Defines a variadic C function, which hands all its arguments, the named ones included, to an
/// `unsafe extern "C" fn(&mut VaList)` and returns what that returns. If it is entered through a [`thunk`], the
/// context comes as a second parameter.
macro_rules! variadic_function {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident => $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                "sub rsp, 208",
                "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
                "movq [rsp + 48], xmm0", "movq [rsp + 64], xmm1", "movq [rsp + 80], xmm2", "movq [rsp + 96], xmm3",
                "movq [rsp + 112], xmm4", "movq [rsp + 128], xmm5", "movq [rsp + 144], xmm6", "movq [rsp + 160], xmm7",
                "lea rdi, [rsp + 176]",
                "mov dword ptr [rdi], 0",
                "mov dword ptr [rdi + 4], 48",
                "lea rax, [rbp + 16]",
                "mov [rdi + 8], rax",
                "mov [rdi + 16], rsp",
                "mov rsi, r10",
                "call {target}",
                "mov rdx, [rsp + 16]", "movq xmm1, [rsp + 64]",
                "leave",
                "ret",
                target = sym $target,
            )
        }
    };
}
pub(crate) use variadic_function;

/// Machine code that enters a [`variadic_function`] with a context: `mov r10, context; mov r11, function; jmp r11`.
pub fn thunk(function: usize, context: usize) -> Vec<u8> {
    [&[0x49, 0xBA][..], &context.to_le_bytes(), &[0x49, 0xBB], &function.to_le_bytes(), &[0x41, 0xFF, 0xE3]].concat()
}

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(stream: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// The JDK's `vsnprintf`, which reports a text that did not fit as a failure.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    rest: &mut VaList,
) -> c_int {
    if size as isize <= 0 {
        return -1;
    }
    // SAFETY: the caller's contract is that of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, rest) };
    if (length as usize) < size { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(stream: *mut libc::FILE, format: *const c_char, rest: &mut VaList) -> c_int {
    // SAFETY: the caller's contract is that of `vfprintf`.
    unsafe { vfprintf(stream, format, rest) }
}

unsafe extern "C" fn print_to_buffer(all: &mut VaList) -> c_int {
    // SAFETY: the caller's contract is that of `snprintf`.
    unsafe { jio_vsnprintf(all.take_pointer(), all.take(false) as usize, all.take_pointer(), all) }
}

unsafe extern "C" fn print_to_stream(all: &mut VaList) -> c_int {
    // SAFETY: the caller's contract is that of `fprintf`.
    unsafe { vfprintf(all.take_pointer(), all.take_pointer(), all) }
}

variadic_function!(#[unsafe(no_mangle)] fn jio_snprintf => print_to_buffer);
variadic_function!(#[unsafe(no_mangle)] fn jio_fprintf => print_to_stream);

#[cfg(test)]
mod tests {
    use std::ffi::{CStr, CString};

    use super::*;

    /// Prints `pairs` integers and as many doubles through both halves of this module.
    fn print(pairs: u32, room: usize) -> Option<String> {
        let format = CString::new("%ld %.1f ".repeat(pairs as usize)).unwrap();
        let mut buffer = vec![0u8; room];
        let mut arguments = Arguments::default();
        for word in [buffer.as_mut_ptr() as u64, room as u64, format.as_ptr() as u64] {
            arguments.push(word, false);
        }
        for number in 0..pairs {
            arguments.push(number.into(), false);
            arguments.push((f64::from(number) + 0.5).to_bits(), true);
        }
        // SAFETY: the arguments match the format, and the buffer has the size given.
        let length = unsafe { arguments.call(jio_snprintf as *const c_void) }.bits(false) as c_int;
        (length >= 0).then(|| CStr::from_bytes_until_nul(&buffer).unwrap().to_str().unwrap().to_owned())
    }

    #[test]
    fn arguments_arrive_from_registers_and_from_the_stack() {
        for pairs in 0..14 {
            assert_eq!(print(pairs, 200), Some((0..pairs).map(|number| format!("{number} {number}.5 ")).collect()));
        }
    }

    #[test]
    fn a_text_that_does_not_fit_is_a_failure() {
        assert_eq!(print(1, 7).as_deref(), Some("0 0.5 "));
        assert_eq!(print(1, 6), None);
    }
}
