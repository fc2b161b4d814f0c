//! Address space: reserving it, placing it low, giving its pages back, and learning how much there is.
//!
//! Emulators and sandboxes accept flags and advice that they then ignore, so every outcome that matters is checked.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;

use parking_lot::Mutex;

/// The size of a transparent huge page.
pub const HUGE_PAGE_SIZE: usize = 2 << 20;

const PAGE_SIZE: usize = 4 << 10;

/// The addresses that `MAP_32BIT` chooses from.
const LOW_ADDRESSES: Range<usize> = 1 << 30..2 << 30;

/// The unit in which memory is fetched.
pub const CACHE_LINE_SIZE: usize = 64;

/// A piece of memory that moves in one instruction inside [`with_wide_vectors`], and else in two halves.
pub type Vector = std::arch::x86_64::__m256i;

/// Runs `f`, which should be inlined, with the widest moves that this processor has.
#[inline(always)]
pub fn with_wide_vectors(f: impl FnOnce()) {
    #[target_feature(enable = "avx2")]
    fn wide(f: impl FnOnce()) {
        f();
    }
    // SAFETY: the processor has the feature.
    if is_x86_feature_detected!("avx2") { unsafe { wide(f) } } else { f() }
}

/// Starts loading the cache line at `address`, which need not be mapped.
#[inline(always)]
pub fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

/// Read-write pages that start as zeros, cost memory only once touched, and are unmapped on drop.
#[derive(Debug)]
pub struct Mapping {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: a mapping owns its pages and lends them only as raw pointers.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Reserves `bytes` anywhere.
    pub fn reserve(bytes: usize) -> io::Result<Mapping> {
        Mapping::map(0, bytes, 0)
    }

    /// Reserves `bytes` below 2 GB, where an instruction can hold the address as a displacement.
    pub fn reserve_low(bytes: usize) -> io::Result<Mapping> {
        match Mapping::map(0, bytes, libc::MAP_32BIT) {
            Ok(mapping) if mapping.as_ptr() as usize + bytes <= LOW_ADDRESSES.end => return Ok(mapping),
            misplaced => drop(misplaced),
        }
        Mapping::search_low(bytes)
    }

    /// Does the work of `MAP_32BIT`, by trying one address after another.
    fn search_low(bytes: usize) -> io::Result<Mapping> {
        const STEP: usize = 1 << 20;
        static SEARCHED_UP_TO: Mutex<usize> = Mutex::new(LOW_ADDRESSES.start);

        let mut searched_up_to = SEARCHED_UP_TO.lock();
        for address in (*searched_up_to..=LOW_ADDRESSES.end.saturating_sub(bytes)).step_by(STEP) {
            if let Ok(mapping) = Mapping::reserve_at(address, bytes) {
                *searched_up_to = (address + bytes).next_multiple_of(STEP);
                return Ok(mapping);
            }
        }
        Err(io::Error::new(io::ErrorKind::OutOfMemory, "no addresses are free below 2 GB"))
    }

    /// Reserves `bytes` at exactly `address`, and fails if anything is there already.
    pub fn reserve_at(address: usize, bytes: usize) -> io::Result<Mapping> {
        // Some systems pass over a mere hint, and others do not know the flag that insists.
        for flags in [0, libc::MAP_FIXED_NOREPLACE] {
            let mapping = Mapping::map(address, bytes, flags)?;
            if mapping.as_ptr() as usize == address {
                return Ok(mapping);
            }
        }
        Err(io::ErrorKind::AddrInUse.into())
    }

    fn map(hint: usize, len: usize, flags: libc::c_int) -> io::Result<Mapping> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED` a new anonymous mapping replaces nothing.
        let start = unsafe { libc::mmap(hint as *mut _, len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        match NonNull::new(start.cast()) {
            Some(pointer) if start != libc::MAP_FAILED => Ok(Mapping { start: pointer, len }),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// The first byte.
    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// The size in bytes.
    #[expect(clippy::len_without_is_empty, reason = "the kernel refuses empty mappings")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Keeps the pages for the rest of the process.
    pub fn leak(self) -> NonNull<u8> {
        std::mem::ManuallyDrop::new(self).start
    }

    /// Asks for huge pages, which a kernel is free to refuse.
    pub fn prefer_huge_pages(&self) {
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(self.as_ptr().cast(), self.len, libc::MADV_HUGEPAGE) };
    }

    /// Gives whole pages back to the system. If that succeeds, they read as zeros again.
    pub fn discard(&mut self, offset: usize, bytes: usize) -> io::Result<()> {
        static IS_HEEDED: LazyLock<bool> =
            LazyLock::new(|| Mapping::reserve(PAGE_SIZE).is_ok_and(|mut page| page.is_zeroed_by_advice()));

        if *IS_HEEDED { self.advise_unneeded(offset, bytes) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    fn is_zeroed_by_advice(&mut self) -> bool {
        // SAFETY: no mapping is empty.
        unsafe { self.start.write_volatile(1) };
        // SAFETY: as above.
        self.advise_unneeded(0, self.len).is_ok() && unsafe { self.start.read_volatile() } == 0
    }

    fn advise_unneeded(&mut self, offset: usize, bytes: usize) -> io::Result<()> {
        assert!(offset <= self.len && bytes <= self.len - offset);
        // SAFETY: the pages are this mapping's own.
        let status = unsafe { libc::madvise(self.as_ptr().add(offset).cast(), bytes, libc::MADV_DONTNEED) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are this mapping's own.
        unsafe { libc::munmap(self.as_ptr().cast(), self.len) };
    }
}

/// Zeroed, 8-aligned memory below 2 GB, which is used again once it has been dropped.
pub struct LowBlock {
    address: usize,
    size: usize,
}

/// The addresses of the blocks that have been dropped, by size.
static SPARE_LOW_BLOCKS: Mutex<BTreeMap<usize, Vec<usize>>> = Mutex::new(BTreeMap::new());

impl LowBlock {
    /// At least `size` bytes.
    pub fn new(size: usize) -> LowBlock {
        // With eight sizes to each doubling, little is wasted and a spare block soon finds a taker.
        let size = size.max(1).next_multiple_of((size.next_power_of_two() / 16).max(8));
        let Some(address) = SPARE_LOW_BLOCKS.lock().get_mut(&size).and_then(Vec::pop) else {
            return LowBlock { address: allocate_low(size).as_ptr() as usize, size };
        };
        let block = LowBlock { address, size };
        block.fill(0);
        block
    }

    /// The address of the first byte.
    pub fn address(&self) -> usize {
        self.address
    }

    fn fill(&self, byte: u8) {
        // SAFETY: the memory is this block's own, and is lent only as an address.
        unsafe { (self.address as *mut u8).write_bytes(byte, self.size) };
    }
}

impl Drop for LowBlock {
    fn drop(&mut self) {
        // No pointer made of these bytes is mapped, so whoever still reads the block fails at once.
        self.fill(0xde);
        SPARE_LOW_BLOCKS.lock().entry(self.size).or_default().push(self.address);
    }
}

/// Zeroed, 8-aligned memory below 2 GB that is never freed.
pub fn allocate_low(size: usize) -> NonNull<u8> {
    const CHUNK_SIZE: usize = 1 << 20;
    static UNUSED: Mutex<Range<usize>> = Mutex::new(0..0);

    let size = size.max(1).next_multiple_of(8);
    let mut unused = UNUSED.lock();
    if unused.len() < size {
        // Ample room is asked for first, since a program may later use up the mappings that the kernel allows.
        let ample = (address_space_limit() / 64).min(128 * CHUNK_SIZE) / CHUNK_SIZE * CHUNK_SIZE;
        let reserve = |bytes: usize| Mapping::reserve_low(size.max(bytes));
        let Ok(chunk) = reserve(ample).or_else(|_| reserve(CHUNK_SIZE)) else {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; CHUNK_SIZE]>())
        };
        let len = chunk.len();
        let start = chunk.leak().as_ptr() as usize;
        *unused = start..start + len;
    }
    unused.start += size;
    NonNull::new(ptr::with_exposed_provenance_mut(unused.start - size)).expect("mappings are not null")
}

/// Tells `malloc` that the calling thread is about to allocate `bytes` in small pieces. Left alone, glibc would grow
/// the thread's arena one system call and one fault for each page, which is a fifth of the VM's start-up.
pub fn expect_allocations(bytes: usize) {
    #[cfg(target_env = "gnu")]
    // SAFETY: the advice covers whole pages within the block, and changes nothing that they hold.
    unsafe {
        // The block must come from the arena, and stay there when it is freed.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * bytes as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * bytes as i32);
        // The arenas of later threads, such as the compiler's, start with this much.
        libc::mallopt(libc::M_TOP_PAD, 1 << 20);
        let block = std::hint::black_box(libc::malloc(bytes));
        let skipped = block.align_offset(HUGE_PAGE_SIZE).min(bytes);
        libc::madvise(
            block.wrapping_add(skipped),
            (bytes - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
            libc::MADV_HUGEPAGE,
        );
        libc::free(block);
    }
}

/// Maps a file for the rest of the process. It must be one that nobody rewrites, such as a part of the JDK.
pub fn map_file(path: &std::path::Path) -> io::Result<&'static [u8]> {
    let file = std::fs::File::open(path)?;
    let bytes = file.metadata()?.len() as usize;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(&file);
    // SAFETY: the kernel picks an unused address, and the pages are never unmapped or written.
    unsafe {
        match libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ, libc::MAP_PRIVATE, descriptor, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(std::slice::from_raw_parts(start.cast(), bytes)),
        }
    }
}

/// The address space that `ulimit -v` allows.
pub fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable, and stays infinite if the call fails.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn low_allocations_are_low_aligned_and_disjoint() {
        let sizes = [0, 3, 4096, 3 << 20, 17];
        let mut ranges = sizes.map(|size| (allocate_low(size).as_ptr() as usize, size));
        ranges.sort();
        assert!(ranges.iter().all(|&(start, size)| start % 8 == 0 && start + size <= 1 << 31));
        assert!(ranges.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
    }

    #[test]
    fn a_low_block_is_used_again_and_is_blank_then() {
        let address = LowBlock::new(70_001).address();
        let again = LowBlock::new(70_002);
        assert_eq!(again.address(), address);
        // SAFETY: the block is this large.
        assert!(unsafe { std::slice::from_raw_parts(address as *const u8, 70_002) }.iter().all(|&byte| byte == 0));
        assert_ne!(LowBlock::new(70_002).address(), address);
    }

    #[test]
    fn the_search_for_low_addresses_passes_over_those_in_use() {
        let first = Mapping::search_low(3 << 20).unwrap();
        let obstacle = first.as_ptr() as usize + (4 << 20);
        let _in_the_way = Mapping::reserve_at(obstacle, PAGE_SIZE);
        let second = Mapping::search_low(3 << 20).unwrap().as_ptr() as usize;
        assert!(second > obstacle && second + (3 << 20) <= LOW_ADDRESSES.end);
        assert!(Mapping::search_low(2 << 30).is_err());
    }
}
