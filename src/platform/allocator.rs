//! The allocator of the VM's own data: `malloc`, with a reserve for when the kernel refuses that more memory.
//!
//! A program that has used up its mappings or its address space gets an exception, and usually lets some go. The VM
//! must live to see that, so it draws on address space that it set aside at the start.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::memory::{self, Mapping};

const MAX_RESERVE_BYTES: usize = 256 << 20;

pub struct Allocator;

static RESERVE: OnceLock<Range<usize>> = OnceLock::new();
/// Not `parking_lot`'s, which allocates.
static USAGE: Mutex<Usage> = Mutex::new(Usage { bytes: 0, blocks: 0 });

/// The reserve is handed out in order, and starts over whenever all of it has come back.
struct Usage {
    bytes: usize,
    blocks: usize,
}

impl Allocator {
    /// Sets the reserve aside. It costs no memory until it is used.
    pub fn prepare() {
        let bytes = MAX_RESERVE_BYTES.min(memory::address_space_limit() / 32);
        if let Ok(reserve) = Mapping::reserve(bytes) {
            let start = reserve.leak().as_ptr() as usize;
            RESERVE.get_or_init(|| start..start + bytes);
        }
    }

    #[cold]
    fn take_from_reserve(layout: Layout) -> *mut u8 {
        let Some(reserve) = RESERVE.get() else { return ptr::null_mut() };
        let mut usage = USAGE.lock().unwrap_or_else(PoisonError::into_inner);
        let start = (reserve.start + usage.bytes).next_multiple_of(layout.align());
        if layout.size() > reserve.end.saturating_sub(start) {
            return ptr::null_mut();
        }
        *usage = Usage { bytes: start + layout.size() - reserve.start, blocks: usage.blocks + 1 };
        start as *mut u8
    }

    #[cold]
    fn return_to_reserve(block: Range<usize>) {
        let mut usage = USAGE.lock().unwrap_or_else(PoisonError::into_inner);
        usage.blocks -= 1;
        if usage.blocks == 0 {
            usage.bytes = 0;
        } else if RESERVE.get().is_some_and(|reserve| block.end == reserve.start + usage.bytes) {
            usage.bytes -= block.len();
        }
    }

    #[inline]
    fn is_in_reserve(block: *mut u8) -> bool {
        RESERVE.get().is_some_and(|reserve| reserve.contains(&(block as usize)))
    }
}

// SAFETY: each block is the system's, or a part of the reserve that no other block overlaps.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { Allocator::take_from_reserve(layout) } else { block }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a block from the reserve is as large as asked.
        unsafe {
            let mut block = System.alloc_zeroed(layout);
            if block.is_null() {
                block = Allocator::take_from_reserve(layout);
                if !block.is_null() {
                    block.write_bytes(0, layout.size());
                }
            }
            block
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if Allocator::is_in_reserve(block) {
            Allocator::return_to_reserve(block as usize..block as usize + layout.size());
        } else {
            // SAFETY: the block is the system's.
            unsafe { System.dealloc(block, layout) };
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise; a failed `realloc` leaves the block as it was.
        unsafe {
            let resized =
                if Allocator::is_in_reserve(block) { ptr::null_mut() } else { System.realloc(block, layout, size) };
            if !resized.is_null() {
                return resized;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
