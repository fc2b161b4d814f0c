//! Memory for generated machine code, and the tools that look at it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use parking_lot::Mutex;
use range_alloc::RangeAllocator;

use super::memory::{self, Mapping};

const MAX_CAPACITY: usize = 256 << 20;
/// Code takes whole cache lines.
const LINE: usize = 64;
/// The length of a jump that reaches anywhere.
pub const PATCH_SIZE: usize = 5;

struct CodeCache {
    start: usize,
    free_lines: Mutex<RangeAllocator<usize>>,
    /// For each line, what the owner of its block has put here, or 0.
    owners: &'static [AtomicUsize],
}

/// It stays `None` if the system refuses the memory.
static CACHE: OnceLock<Option<CodeCache>> = OnceLock::new();
static USED: AtomicUsize = AtomicUsize::new(0);

impl CodeCache {
    fn reserve() -> Option<CodeCache> {
        let lines = capacity() / LINE;
        let code = Mapping::reserve(lines * LINE).ok()?;
        let owners = Mapping::reserve(lines * size_of::<usize>()).ok()?;
        let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        // SAFETY: the mapping is ours, and this large.
        if unsafe { libc::mprotect(code.as_ptr().cast(), lines * LINE, access) } != 0 {
            return None;
        }
        // SAFETY: the mapping is this large, zeroed, and never freed.
        let owners = unsafe { std::slice::from_raw_parts(owners.leak().as_ptr().cast(), lines) };
        let start = code.leak().as_ptr() as usize;
        Some(CodeCache { start, free_lines: Mutex::new(RangeAllocator::new(0..lines)), owners })
    }
}

/// The bytes of code that there is room for.
pub fn capacity() -> usize {
    MAX_CAPACITY.min((memory::address_space_limit() / 32).next_multiple_of(1 << 20))
}

/// The bytes that installed code takes.
pub fn used() -> usize {
    USED.load(Ordering::Relaxed)
}

/// Code where it can run. Dropping it frees its room for other code.
pub struct Block {
    cache: &'static CodeCache,
    lines: Range<usize>,
}

impl Block {
    /// Copies machine code into the cache. `None` if that is full, or could not be reserved.
    pub fn new(code: &[u8]) -> Option<Block> {
        let cache = CACHE.get_or_init(CodeCache::reserve).as_ref()?;
        let lines = cache.free_lines.lock().allocate_range(code.len().div_ceil(LINE).max(1)).ok()?;
        let block = Block { cache, lines };
        USED.fetch_add(block.addresses().len(), Ordering::Relaxed);
        // SAFETY: the lines are mapped, and ours alone.
        unsafe { std::ptr::copy_nonoverlapping(code.as_ptr(), block.addresses().start as *mut u8, code.len()) };
        Some(block)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.cache.start + self.lines.start * LINE..self.cache.start + self.lines.end * LINE
    }

    /// Sets what [`owner_of`] gives for its addresses.
    pub fn set_owner(&self, owner: usize) {
        for line in &self.cache.owners[self.lines.clone()] {
            line.store(owner, Ordering::Release);
        }
    }

    /// Writes a jump from one offset to another.
    ///
    /// # Safety
    /// No thread may be running the bytes that it replaces, or be stopped among them.
    pub unsafe fn patch_with_jump(&self, at: usize, to: usize) {
        assert!(at + PATCH_SIZE <= self.addresses().len());
        let [a, b, c, d] = (to as i32 - (at + PATCH_SIZE) as i32).to_le_bytes();
        // SAFETY: the bytes are in this block, and the caller's promise.
        unsafe { ((self.addresses().start + at) as *mut [u8; PATCH_SIZE]).write([0xe9, a, b, c, d]) };
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.set_owner(0);
        USED.fetch_sub(self.addresses().len(), Ordering::Relaxed);
        self.cache.free_lines.lock().free_range(self.lines.clone());
    }
}

/// The owner of the block that holds an address, or 0. It takes no lock, so a signal handler may ask.
#[inline]
pub fn owner_of(address: usize) -> usize {
    let Some(Some(cache)) = CACHE.get() else { return 0 };
    let line = cache.owners.get(address.wrapping_sub(cache.start) / LINE);
    line.map_or(0, |owner| owner.load(Ordering::Acquire))
}

/// Copies code to where it can run for good.
pub fn install(code: &[u8]) -> Option<&'static [u8]> {
    let block = std::mem::ManuallyDrop::new(Block::new(code)?);
    // SAFETY: the block is this large, and is never dropped or patched.
    Some(unsafe { std::slice::from_raw_parts(block.addresses().start as *const u8, code.len()) })
}

/// The file in which `perf` looks for the names of this process's generated code. It must not exist yet, since anyone
/// may have put a link there.
pub fn create_perf_map() -> io::Result<File> {
    File::create_new(format!("/tmp/perf-{}.map", std::process::id()))
}

/// The address and the text of each instruction.
pub fn instructions(code: &[u8], address: usize) -> impl Iterator<Item = (usize, String)> {
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_branch_leading_zeros(false);
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_signed_immediate_operands(true);
    formatter.options_mut().set_hex_prefix("0x");
    formatter.options_mut().set_hex_suffix("");
    Decoder::with_ip(64, code, address as u64, DecoderOptions::NONE).into_iter().map(move |instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip() as usize, text)
    })
}

/// # Safety
/// `address` must be that of an instruction that more code follows.
pub unsafe fn instruction_length(address: usize) -> usize {
    const LONGEST: usize = 15;
    // SAFETY: the caller's promise.
    Decoder::new(64, unsafe { std::slice::from_raw_parts(address as *const u8, LONGEST) }, 0).decode().len()
}

/// A listing with one instruction a line, each after its address.
pub fn disassemble(code: &[u8], address: usize) -> String {
    instructions(code, address).map(|(address, text)| format!("    {address:x}  {text}\n")).collect()
}
