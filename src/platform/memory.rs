//! Address space: reserving it, placing it low, giving its pages back, and learning how much the process may use.

use std::path::Path;
use std::ptr::{self, NonNull};
use std::{fs, io};

use parking_lot::Mutex;

/// The size of a transparent huge page.
pub const HUGE_PAGE_SIZE: usize = 2 << 20;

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
        Mapping::map(0, bytes, libc::MAP_32BIT)
    }

    /// Reserves `bytes` at exactly `address`, and fails if anything is there already.
    pub fn reserve_at(address: usize, bytes: usize) -> io::Result<Mapping> {
        let mapping = Mapping::map(address, bytes, 0)?;
        if mapping.as_ptr() as usize == address { Ok(mapping) } else { Err(io::ErrorKind::AddrInUse.into()) }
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

/// Zeroed, 8-aligned memory below 2 GB that is never freed.
pub fn allocate_low(size: usize) -> NonNull<u8> {
    const CHUNK_SIZE: usize = 1 << 20;
    static UNUSED: Mutex<std::ops::Range<usize>> = Mutex::new(0..0);

    let size = size.max(1).next_multiple_of(8);
    let mut unused = UNUSED.lock();
    if unused.len() < size {
        let len = size.max(CHUNK_SIZE);
        let Ok(chunk) = Mapping::reserve_low(len) else {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; CHUNK_SIZE]>())
        };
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
    let (bytes, descriptor) = (file.metadata()?.len() as usize, std::os::fd::AsRawFd::as_raw_fd(&file));
    // SAFETY: the kernel picks an unused address, and the pages are never unmapped or written.
    unsafe {
        match libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ, libc::MAP_PRIVATE, descriptor, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(std::slice::from_raw_parts(start.cast(), bytes)),
        }
    }
}

/// The memory of the machine, or of the process's control group if that has less.
pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    control_group_limit(&groups, Path::new("/sys/fs/cgroup")).map_or(installed, |limit| limit.min(installed))
}

/// The tightest memory limit on the listed `groups` and their ancestors, in either version of the hierarchy.
fn control_group_limit(groups: &str, mount: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (hierarchy, file) = match controllers {
            "" => ("", "memory.max"),
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(mount.join(hierarchy).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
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
    fn the_tightest_ancestor_limits_a_control_group() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in
            [("a/memory.max", "5000\n"), ("a/b/memory.max", "max\n"), ("memory/c/memory.limit_in_bytes", "700\n")]
        {
            let file = mount.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        assert_eq!(control_group_limit("0::/a/b\n", mount.path()), Some(5000));
        assert_eq!(control_group_limit("5:cpu:/a\n4:memory:/c\n", mount.path()), Some(700));
        assert_eq!(control_group_limit("0::/\n", mount.path()), None);
    }
}
