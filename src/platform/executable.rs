//! Memory for generated machine code, and the tools that look at it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};
use parking_lot::Mutex;

use super::memory::{self, Mapping};

const MAX_CAPACITY: usize = 256 << 20;
/// A cache line.
const ALIGNMENT: usize = 64;

static USED: AtomicUsize = AtomicUsize::new(0);

/// The bytes of code that there is room for.
pub fn capacity() -> usize {
    MAX_CAPACITY.min((memory::address_space_limit() / 32).next_multiple_of(1 << 20))
}

/// The bytes that installed code takes.
pub fn used() -> usize {
    USED.load(Relaxed)
}

/// Copies code to where it can run, above all that came before.
pub fn install(code: &[u8]) -> Option<&'static [u8]> {
    static FREE: Mutex<Option<Range<usize>>> = Mutex::new(None);

    let mut free = FREE.lock();
    if free.is_none() {
        let capacity = capacity();
        let start = Mapping::reserve(capacity).ok()?.leak().as_ptr();
        // SAFETY: the mapping is ours, and this large.
        let status =
            unsafe { libc::mprotect(start.cast(), capacity, libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC) };
        *free = Some(start as usize..start as usize + if status == 0 { capacity } else { 0 });
    }
    let free = free.as_mut().filter(|free| code.len() < free.len())?;
    let address = free.start;
    free.start = (address + code.len() + 1).next_multiple_of(ALIGNMENT);
    USED.fetch_add(free.start - address, Relaxed);
    // SAFETY: the range is mapped, and no one has used it or will write to it again.
    let installed = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, code.len()) };
    installed.copy_from_slice(code);
    Some(installed)
}

/// The file in which `perf` looks for the names of this process's generated code. It must not exist yet, since anyone
/// may have put a link there.
pub fn create_perf_map() -> io::Result<File> {
    File::create_new(format!("/tmp/perf-{}.map", std::process::id()))
}

/// The addresses and the text of each instruction, up to the constants that follow the code.
pub fn instructions(code: &[u8], address: usize) -> impl Iterator<Item = (Range<usize>, String)> {
    let (mut formatter, mut constants) = (IntelFormatter::new(), u64::MAX);
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_branch_leading_zeros(false);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_signed_immediate_operands(true);
    formatter.options_mut().set_hex_prefix("0x");
    formatter.options_mut().set_hex_suffix("");
    Decoder::with_ip(64, code, address as u64, DecoderOptions::NONE).into_iter().map_while(move |instruction| {
        // What is only pointed at is a jump table, in the midst of the code.
        if instruction.is_ip_rel_memory_operand() && instruction.mnemonic() != Mnemonic::Lea {
            constants = constants.min(instruction.ip_rel_memory_address());
        }
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.next_ip() <= constants).then(|| (instruction.ip() as usize..instruction.next_ip() as usize, text))
    })
}

/// # Safety
/// `address` must be that of an instruction that more code follows.
pub unsafe fn instruction_length(address: usize) -> usize {
    const LONGEST: usize = 15;
    // SAFETY: the caller's promise.
    Decoder::new(64, unsafe { std::slice::from_raw_parts(address as *const u8, LONGEST) }, 0).decode().len()
}

/// Whether an instruction, given as text, leaves its first operand as it is.
pub fn only_reads(instruction: &str) -> bool {
    ["cmp ", "test ", "bt ", "ucomi", "vucomi"].iter().any(|mnemonic| instruction.starts_with(mnemonic))
}

/// A listing with one instruction a line, each after its address.
pub fn disassemble(code: &[u8], address: usize) -> String {
    instructions(code, address).map(|(addresses, text)| format!("    {:x}  {text}\n", addresses.start)).collect()
}
