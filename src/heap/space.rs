//! The heap's memory and the tables beside it: the state of each line, and where objects start.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::{io, slice};

use super::cards::{CARD_SHIFT, Cards};
use super::free::FreeLines;
use super::object::{ALIGNMENT, Ref};
use crate::platform::memory::{self, HUGE_PAGE_SIZE, Mapping};

pub(super) const LINE_SIZE: usize = 1 << CARD_SHIFT;
const LINES_IN_PAGE: usize = HUGE_PAGE_SIZE / LINE_SIZE;
/// The size of the largest allocation buffer. An object above it is *large*: it has its own lines, and no trace
/// copies it.
pub(super) const MAX_SMALL_SIZE: usize = 32 << 10;
/// Compressed references reach no further.
const ADDRESS_LIMIT: usize = ALIGNMENT << u32::BITS;
/// Well clear of the low addresses that classes need.
const PREFERRED_START: usize = 0x1_9c00_0000;
/// What lies below is for shapes, cards and code.
const LOWEST_START: usize = 2 << 30;

/// What a line holds. An object's fate depends on the line in which it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Line {
    Free = 0,
    Old = OCCUPIED,
    /// Young objects that have survived one collection.
    Survivor = YOUNG,
    /// New objects. A collection copies the live ones to survivor lines.
    Eden = CONDEMNED | YOUNG,
    /// During a collection: live objects are copied to old lines.
    Evacuate = CONDEMNED,
    /// During a collection: live objects stay, as survivors. None has been found yet.
    StayYoung = CONDEMNED | IN_PLACE | YOUNG,
    /// During a collection: live objects stay, and are old. None has been found yet.
    StayOld = CONDEMNED | IN_PLACE,
    /// During a collection: something lives here, so the line will be `Survivor`.
    KeptYoung = CONDEMNED | IN_PLACE | OCCUPIED | YOUNG,
    /// During a collection: something lives here, so the line will be `Old`.
    KeptOld = CONDEMNED | IN_PLACE | OCCUPIED,
}

// The trace tests these bits, since a jump on the whole state is poorly predicted.
const YOUNG: u8 = 1;
const CONDEMNED: u8 = 2;
const IN_PLACE: u8 = 4;
const OCCUPIED: u8 = 8;

impl Line {
    /// Whether its objects are young, or will be if they live.
    #[inline(always)]
    pub fn is_young(self) -> bool {
        self as u8 & YOUNG != 0
    }

    /// Whether its objects die unless the trace reaches them.
    #[inline(always)]
    pub fn is_condemned(self) -> bool {
        self as u8 & CONDEMNED != 0
    }

    /// Whether it is condemned, and its live objects are marked instead of copied.
    #[inline(always)]
    pub fn is_in_place(self) -> bool {
        self as u8 & IN_PLACE != 0
    }
}

/// The bytes that an object keeps from others. A large one takes an extra byte, so that a pointer to whatever follows
/// it is never mistaken for a pointer to its end.
#[inline(always)]
pub(super) fn footprint(size: usize) -> usize {
    size + usize::from(size > MAX_SMALL_SIZE)
}

/// The lines of a large object.
pub(super) fn lines_of(large: Ref) -> Range<usize> {
    large.address()..large.address() + footprint(large.size()).next_multiple_of(LINE_SIZE)
}

/// One entry for each line, found by address.
#[derive(Clone, Copy)]
pub(super) struct Table<T> {
    entries: *mut T,
    count: usize,
    heap_start: usize,
}

// SAFETY: the entries are plain numbers in pages that are never unmapped.
unsafe impl<T> Send for Table<T> {}

impl<T> Table<T> {
    /// # Safety
    /// Zero bits must be a valid `T`.
    unsafe fn reserve(heap: &Range<usize>) -> io::Result<Table<T>> {
        let count = heap.len() / LINE_SIZE;
        let entries = Mapping::reserve(count * size_of::<T>())?.leak().cast().as_ptr();
        Ok(Table { entries, count, heap_start: heap.start })
    }

    #[inline(always)]
    fn entry(&self, address: usize) -> *mut T {
        let index = (address - self.heap_start) / LINE_SIZE;
        assert!(index < self.count);
        self.entries.wrapping_add(index)
    }

    /// The entry of the line that holds `address`.
    #[inline(always)]
    pub fn at(&mut self, address: usize) -> &mut T {
        // SAFETY: the entry is in the table. Other tracing threads touch no entry of a line that is being taken or freed.
        unsafe { &mut *self.entry(address) }
    }

    /// The entries of all lines that `range` touches.
    #[inline(always)]
    pub fn of(&mut self, range: &Range<usize>) -> &mut [T] {
        let start = (range.start - self.heap_start) / LINE_SIZE;
        let end = (range.end - self.heap_start).div_ceil(LINE_SIZE);
        assert!(start <= end && end <= self.count);
        // SAFETY: as in `at`.
        unsafe { slice::from_raw_parts_mut(self.entries.add(start), end - start) }
    }
}

/// The two tables as a trace uses them, on any number of threads.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    lines: Table<Line>,
    starts: Table<u32>,
}

impl Marks {
    #[inline(always)]
    fn state(&self, address: usize) -> &AtomicU8 {
        // SAFETY: the entry is in the table, and takes one byte.
        unsafe { AtomicU8::from_ptr(self.lines.entry(address).cast()) }
    }

    #[inline(always)]
    pub fn line(&self, address: usize) -> Line {
        // SAFETY: only lines are ever stored.
        unsafe { std::mem::transmute(self.state(address).load(Relaxed)) }
    }

    #[inline(always)]
    pub fn set_line(&self, address: usize, line: Line) {
        self.state(address).store(line as u8, Relaxed);
    }

    /// The start bits of the line that holds `address`.
    #[inline(always)]
    pub fn starts(&self, address: usize) -> &AtomicU32 {
        // SAFETY: the entry is in the table.
        unsafe { AtomicU32::from_ptr(self.starts.entry(address)) }
    }

    #[inline(always)]
    pub fn is_start(&self, address: usize) -> bool {
        self.starts(address).load(Relaxed) & start_bit(address) != 0
    }

    /// For a line in which no other thread sets bits.
    #[inline(always)]
    pub fn set_start(&self, address: usize) {
        let bits = self.starts(address);
        bits.store(bits.load(Relaxed) | start_bit(address), Relaxed);
    }

    /// Tells whether this thread was the first to set it.
    #[inline(always)]
    pub fn race_to_set_start(&self, address: usize) -> bool {
        self.starts(address).fetch_or(start_bit(address), Relaxed) & start_bit(address) == 0
    }
}

/// Lines just taken, and the part of them that is not known to hold zeros.
pub(super) struct Claim {
    pub lines: Range<usize>,
    stale: Range<usize>,
}

impl Claim {
    /// Kept apart from taking the lines, so that it needs no lock.
    pub fn zero(&self) {
        // SAFETY: the lines were free, and belong to the holder of this claim.
        unsafe { (self.stale.start as *mut u8).write_bytes(0, self.stale.len()) };
    }
}

/// The heap's addresses, and what is known about each line and page of them.
pub(super) struct Space {
    memory: Mapping,
    pub lines: Table<Line>,
    /// A bit for each 8 bytes, set where an object starts, except for small objects in eden. A collection clears the
    /// bits of the lines that it condemns, and they serve as its marks.
    pub starts: Table<u32>,
    pub cards: Cards,
    pub free: FreeLines,
    /// The addresses of the large objects.
    pub large: BTreeSet<usize>,
    /// Whether each huge page has been used since the system last zeroed it.
    committed: Vec<bool>,
    /// No page is committed beyond this while another is empty.
    max_bytes: usize,
}

impl Space {
    /// Reserves more addresses than `max_bytes`: the slack takes copies during a collection, and lets a large array
    /// find room however the others lie.
    pub fn reserve(max_bytes: usize) -> io::Result<Space> {
        let least = max_bytes + 2 * HUGE_PAGE_SIZE;
        let ample = (3 * max_bytes + (32 << 20)).min(memory::address_space_limit() / 2).max(least);
        let reserve = |start: usize, bytes: usize| {
            let bytes = bytes.next_multiple_of(HUGE_PAGE_SIZE).min(ADDRESS_LIMIT - start);
            if bytes < least { Err(io::ErrorKind::OutOfMemory.into()) } else { Mapping::reserve_at(start, bytes) }
        };
        let memory = reserve(PREFERRED_START, ample)
            .or_else(|_| reserve(LOWEST_START, ample))
            .or_else(|_| reserve(PREFERRED_START, least))?;
        memory.prefer_huge_pages();
        let heap = memory.as_ptr() as usize..memory.as_ptr() as usize + memory.len();
        // SAFETY: zero is `Line::Free`, and a number.
        let (lines, starts) = unsafe { (Table::reserve(&heap)?, Table::reserve(&heap)?) };
        // The last line stays empty, so that reading a little past an object is harmless.
        let free = FreeLines::new(heap.len() / LINE_SIZE - 1);
        let cards = Cards::reserve(heap)?;
        Ok(Space { memory, lines, starts, cards, free, large: BTreeSet::new(), committed: Vec::new(), max_bytes })
    }

    fn start(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    /// The addresses that may hold objects.
    pub fn extent(&self) -> Range<usize> {
        self.start()..self.start() + self.free.high_water() * LINE_SIZE
    }

    fn line_numbers(&self, lines: &Range<usize>) -> Range<usize> {
        debug_assert!(lines.start.is_multiple_of(LINE_SIZE) && lines.end.is_multiple_of(LINE_SIZE));
        (lines.start - self.start()) / LINE_SIZE..(lines.end - self.start()) / LINE_SIZE
    }

    /// The size of the lines that are taken, however little of them objects cover.
    pub fn used_bytes(&self) -> usize {
        self.free.taken_count() * LINE_SIZE
    }

    /// The size of the pages that the system has had to provide.
    pub fn committed_bytes(&self) -> usize {
        self.committed.iter().filter(|&&committed| committed).count() * HUGE_PAGE_SIZE
    }

    /// The size of the pages that are not empty, and so cannot go back to the system.
    pub fn occupied_bytes(&self) -> usize {
        (0..self.committed.len()).filter(|&page| !self.is_empty(page)).count() * HUGE_PAGE_SIZE
    }

    fn is_empty(&self, page: usize) -> bool {
        self.free.are_free(page * LINES_IN_PAGE..(page + 1) * LINES_IN_PAGE)
    }

    /// Takes free lines for at least `least` bytes and at most `most`, both rounded up.
    pub fn take(&mut self, least: usize, most: usize, state: Line) -> Option<Claim> {
        self.take_within(usize::MAX, least, most, state)
    }

    /// As [`Space::take`], but refuses if that needs new pages, and would make more than `page_limit` bytes occupied.
    pub fn take_within(&mut self, page_limit: usize, least: usize, most: usize, state: Line) -> Option<Claim> {
        debug_assert_ne!(state, Line::Free);
        let numbers = self.free.take(least.div_ceil(LINE_SIZE), most.max(least).div_ceil(LINE_SIZE))?;
        let lines = self.start() + numbers.start * LINE_SIZE..self.start() + numbers.end * LINE_SIZE;
        let pages = self.pages_of(&lines);
        let last_used = pages.clone().rfind(|&page| self.committed[page]);
        if self.committed[pages].contains(&false) {
            if self.committed.len() * HUGE_PAGE_SIZE > page_limit && self.occupied_bytes() > page_limit {
                self.free.set(numbers, false);
                return None;
            }
            self.commit(&lines);
        }
        self.lines.of(&lines).fill(state);
        let stale_end = last_used.map_or(0, |page| self.start() + (page + 1) * HUGE_PAGE_SIZE);
        Some(Claim { stale: lines.start..stale_end.clamp(lines.start, lines.end), lines })
    }

    /// The numbers of the pages that `lines` touch, each of which then has an entry in `committed`.
    fn pages_of(&mut self, lines: &Range<usize>) -> Range<usize> {
        let pages = (lines.start - self.start()) / HUGE_PAGE_SIZE..(lines.end - self.start()).div_ceil(HUGE_PAGE_SIZE);
        self.committed.resize(self.committed.len().max(pages.end), false);
        pages
    }

    /// Notes that taken lines are about to be written. Empty pages make way if the heap would outgrow its maximum.
    fn commit(&mut self, lines: &Range<usize>) {
        let pages = self.pages_of(lines);
        if self.committed[pages.clone()].contains(&false) {
            self.committed[pages].fill(true);
            self.shrink(self.max_bytes);
        }
    }

    /// Moves old lines, which no object reaches into or out of, to the lowest hole that the search finds for them.
    /// Returns where they start now. References to their objects are the caller's to update.
    pub fn lower(&mut self, lines: &Range<usize>) -> usize {
        let numbers = self.line_numbers(lines);
        let hole = self.free.find_below(numbers.clone());
        let distance = (numbers.start - hole) * LINE_SIZE;
        if distance == 0 {
            return lines.start;
        }
        // A page at a time, so that a huge array is never in memory twice.
        for start in lines.clone().step_by(HUGE_PAGE_SIZE) {
            let source = start..lines.end.min(start + HUGE_PAGE_SIZE);
            let target = source.start - distance..source.end - distance;
            self.label(&target, Line::Old);
            self.commit(&target);
            // SAFETY: both are in the heap, and what the target does not share with the source was free.
            unsafe { (target.start as *mut u8).copy_from(source.start as *const u8, source.len()) };
            for line in source.clone().step_by(LINE_SIZE) {
                if *self.starts.at(line) != 0 {
                    *self.starts.at(line - distance) = std::mem::take(self.starts.at(line));
                }
            }
            self.label(&(source.start.max(target.end)..source.end), Line::Free);
        }
        if self.large.remove(&lines.start) {
            self.large.insert(lines.start - distance);
        }
        lines.start - distance
    }

    /// Labels whole lines, which takes or frees them as the label says.
    pub fn label(&mut self, lines: &Range<usize>, state: Line) {
        self.lines.of(lines).fill(state);
        self.free.set(self.line_numbers(lines), state != Line::Free);
    }

    /// Returns empty pages to the system, highest first, until only `keep_bytes` are committed.
    pub fn shrink(&mut self, keep_bytes: usize) {
        let mut excess = self.committed_bytes().saturating_sub(keep_bytes) / HUGE_PAGE_SIZE;
        for page in (0..self.committed.len()).rev() {
            if excess > 0 && self.committed[page] && self.is_empty(page) {
                self.committed[page] = self.memory.discard(page * HUGE_PAGE_SIZE, HUGE_PAGE_SIZE).is_err();
                excess -= 1;
            }
        }
    }

    pub fn marks(&self) -> Marks {
        Marks { lines: self.lines, starts: self.starts }
    }

    /// Whether copies of all objects would surely find room, however the free lines lie.
    pub fn has_room_for_copies(&self) -> bool {
        self.memory.len() - self.extent().len() > 2 * self.used_bytes() + HUGE_PAGE_SIZE
    }

    pub fn clear_starts(&mut self, lines: &Range<usize>) {
        // Testing first leaves the table's pages untouched under large arrays.
        for group in self.starts.of(lines).chunks_mut(256) {
            if group.iter().fold(0, |any, word| any | word) != 0 {
                group.fill(0);
            }
        }
    }

    /// The objects whose start bits are in the line at `line`.
    #[inline]
    pub fn objects_in(&mut self, line: usize) -> impl Iterator<Item = Ref> + use<> {
        debug_assert!(line.is_multiple_of(LINE_SIZE));
        let mut bits = *self.starts.at(line);
        std::iter::from_fn(move || {
            if bits == 0 {
                return None;
            }
            let offset = bits.trailing_zeros() as usize * ALIGNMENT;
            bits &= bits - 1;
            // SAFETY: a start bit marks an object.
            Some(unsafe { Ref::at(line + offset) })
        })
    }

    /// The object that covers `address`, among those with a start bit.
    pub fn object_covering(&mut self, address: usize) -> Option<Ref> {
        let lowest = (address - MAX_SMALL_SIZE).max(self.start());
        let mut line = address - address % LINE_SIZE;
        let mut bits = *self.starts.at(line) & (start_bit(address) | (start_bit(address) - 1));
        while bits == 0 && line > lowest {
            line -= LINE_SIZE;
            bits = *self.starts.at(line);
        }
        let start = match bits.checked_ilog2() {
            Some(last) => line + last as usize * ALIGNMENT,
            None => *self.large.range(..=address).next_back()?,
        };
        // SAFETY: both the start bits and `large` list only objects.
        Some(unsafe { Ref::at(start) }).filter(|object| address < object.end())
    }

    pub fn large_objects(&self, within: Range<usize>) -> impl Iterator<Item = Ref> {
        // SAFETY: `large` lists only objects.
        self.large.range(within).map(|&address| unsafe { Ref::at(address) })
    }
}

#[inline(always)]
fn start_bit(address: usize) -> u32 {
    1 << (address % LINE_SIZE / ALIGNMENT)
}

/// The small objects in a stretch of eden, which lie end to end until a zero class word.
///
/// # Safety
/// `span` must be one allocation buffer, and the world stopped.
pub(super) unsafe fn objects_in_eden(span: Range<usize>) -> impl Iterator<Item = Ref> {
    let mut next = span.start;
    std::iter::from_fn(move || {
        if next >= span.end {
            return None;
        }
        // SAFETY: the buffer was zeroed, so a class word at the end of an object starts the next.
        let object = unsafe { Ref::at(next) };
        if object.class_word() == 0 {
            return None;
        }
        next = object.end();
        Some(object)
    })
}
