//! The card table: one byte a line, which the write barrier sets, so that a young collection finds the references from
//! old objects without reading the old objects.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};

use crate::platform::memory::Mapping;

/// The card of an address is at `card_table_base() + (address >> CARD_SHIFT)`.
pub const CARD_SHIFT: u32 = 8;

static BASE: AtomicUsize = AtomicUsize::new(0);

/// Where the card of address zero would be. It is below 2 GB, and constant once the heap is initialized.
#[inline(always)]
pub fn card_table_base() -> usize {
    BASE.load(Relaxed)
}

#[inline(always)]
fn card(address: usize) -> *mut u8 {
    card_table_base().wrapping_add(address >> CARD_SHIFT) as *mut u8
}

/// The write barrier.
///
/// # Safety
/// `address` must be in the heap.
#[inline(always)]
pub(super) unsafe fn dirty(address: usize) {
    // SAFETY: every address in the heap has a card.
    unsafe { AtomicU8::from_ptr(card(address)) }.store(1, Relaxed);
}

/// The write barrier for every slot in a range.
///
/// # Safety
/// `range` must be in the heap, and not empty.
#[inline]
pub(super) unsafe fn dirty_range(range: Range<usize>) {
    debug_assert!(!range.is_empty());
    let (first, last) = (card(range.start), card(range.end - 1));
    // SAFETY: every address in the heap has a card.
    unsafe {
        dirty(range.start);
        if first != last {
            first.add(1).write_bytes(1, last.offset_from_unsigned(first));
        }
    }
}

/// The collector's access to the cards, for while the world is stopped.
pub(super) struct Cards {
    heap: Range<usize>,
}

impl Cards {
    /// Maps the table for these addresses, and publishes it to the write barrier.
    pub fn reserve(heap: Range<usize>) -> io::Result<Cards> {
        let table = Mapping::reserve_low(heap.len() >> CARD_SHIFT)?.leak();
        BASE.store((table.as_ptr() as usize).wrapping_sub(heap.start >> CARD_SHIFT), Relaxed);
        Ok(Cards { heap })
    }

    /// The cards of a run of whole lines.
    pub fn of(&mut self, lines: &Range<usize>) -> &mut [u8] {
        assert!(self.heap.start <= lines.start && lines.end <= self.heap.end);
        // SAFETY: every address in the heap has a card, and no mutator is running.
        unsafe { std::slice::from_raw_parts_mut(card(lines.start), lines.len() >> CARD_SHIFT) }
    }

    /// Cleans the dirty cards of `lines`, and reports their lines in order.
    pub fn drain(&mut self, lines: &Range<usize>, mut found: impl FnMut(usize)) {
        const GROUP: usize = 64;
        let mut drain_group = |index: usize, group: &mut [u8]| {
            let mut dirty = group.iter().rev().fold(0_u64, |bits, &card| bits << 1 | u64::from(card));
            group.fill(0);
            while dirty != 0 {
                found(lines.start + ((index * GROUP + dirty.trailing_zeros() as usize) << CARD_SHIFT));
                dirty &= dirty - 1;
            }
        };
        let (groups, rest) = self.of(lines).as_chunks_mut::<GROUP>();
        for (index, group) in groups.iter_mut().enumerate() {
            if group.as_chunks().0.iter().fold(0, |any, &word| any | u64::from_ne_bytes(word)) != 0 {
                drain_group(index, group);
            }
        }
        drain_group(groups.len(), rest);
    }
}
