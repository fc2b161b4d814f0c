//! The one trace behind every kind of collection. The label of an object's line says what becomes of it: it is ignored,
//! copied, or marked where it is.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::cards;
use super::object::{Ref, compress, decompress, load_ref, slot};
use super::shape::{Kind, Shape};
use super::space::{LINE_SIZE, Line, MAX_SMALL_SIZE, Space, footprint};
use crate::platform::memory;

/// Set in the class word of an object that has moved. Its mark word then says where to.
const FORWARDED: u32 = 1;
/// Long arrays are scanned this many bytes at a time, which keeps the work list short.
const SLICE_SIZE: usize = 2 << 10;
/// Most objects are this small, and are copied by one fixed-size move.
const SHORT_COPY: usize = 32;
/// An object within this distance of the last one is taken to be in the cache.
const NEAR: usize = 2 * LINE_SIZE;

/// The bytes of the objects that a trace reached.
#[derive(Clone, Copy, Default)]
pub(super) struct Live {
    /// Small objects that are still young.
    pub young: usize,
    /// Small objects that are now old.
    pub old: usize,
    /// Large objects with references.
    pub large: usize,
    /// Large objects without references, which cost nothing to keep.
    pub idle: usize,
}

impl Live {
    pub fn traced(&self) -> usize {
        self.young + self.old + self.large
    }
}

/// What a trace found.
#[derive(Default)]
pub(super) struct Outcome {
    pub live: Live,
    /// The lines that survivors were copied to.
    pub survivor_lines: Vec<Range<usize>>,
    /// The reference objects whose referents died.
    pub cleared: Vec<Ref>,
}

pub(super) struct Tracer<'a> {
    space: &'a mut Space,
    clears_soft_references: bool,
    /// Live objects whose references have not been followed yet.
    pending: Vec<Ref>,
    /// Parts of long arrays, likewise.
    pending_slices: Vec<(Ref, Range<usize>)>,
    delayed: Delayed,
    /// The address of the object read last.
    last_reached: usize,
    /// Live reference objects, whose referents are settled last.
    references: Vec<Ref>,
    /// The unused parts of the buffers that old objects and survivors are copied to.
    buffers: [Range<usize>; 2],
    is_out_of_space: bool,
    outcome: Outcome,
}

#[inline(always)]
fn forwarding(object: Ref) -> Option<Ref> {
    // SAFETY: `Tracer::evacuate` left the address of the copy in the mark word.
    (object.class_word() & FORWARDED != 0).then(|| unsafe { decompress(object.mark_word().load(Relaxed)) }).flatten()
}

/// A short queue of slots whose objects are on their way into the cache. Waiting for many at once is several times
/// quicker than waiting for each in turn.
#[derive(Default)]
struct Delayed {
    slots: [usize; Delayed::CAPACITY],
    pushed: usize,
    popped: usize,
}

impl Delayed {
    const CAPACITY: usize = 16;

    /// Returns the oldest slot if it has to make way.
    #[inline(always)]
    fn push(&mut self, slot: usize) -> Option<usize> {
        let oldest = if self.pushed - self.popped == Delayed::CAPACITY { self.pop() } else { None };
        self.slots[self.pushed % Delayed::CAPACITY] = slot;
        self.pushed += 1;
        oldest
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<usize> {
        (self.popped < self.pushed).then(|| {
            self.popped += 1;
            self.slots[(self.popped - 1) % Delayed::CAPACITY]
        })
    }
}

impl<'a> Tracer<'a> {
    pub fn new(space: &'a mut Space, clears_soft_references: bool) -> Tracer<'a> {
        Tracer {
            space,
            clears_soft_references,
            pending: Vec::with_capacity(256),
            pending_slices: Vec::new(),
            delayed: Delayed::default(),
            last_reached: 0,
            references: Vec::new(),
            buffers: [0..0, 0..0],
            is_out_of_space: false,
            outcome: Outcome::default(),
        }
    }

    /// Keeps an object from moving, without keeping it alive. Pins come before anything is reached.
    pub fn hold(&mut self, object: Ref) {
        if let Some(is_young) = self.fate(object) {
            self.keep_lines(object.address(), object.size(), is_young);
        }
    }

    /// Keeps an object alive and in place. Pins come before anything is reached.
    pub fn pin(&mut self, object: Ref) {
        if let Some(is_young) = self.fate(object) {
            self.mark(object, is_young);
        }
    }

    /// Whether the object will be young if it lives; `None` if it is not being collected.
    fn fate(&mut self, object: Ref) -> Option<bool> {
        let line = *self.space.lines.at(object.address());
        line.is_condemned().then_some(line.is_young())
    }

    /// Keeps an object alive. Returns where it is now, and whether it is still young.
    #[inline(always)]
    pub fn reach(&mut self, object: Ref) -> (Ref, bool) {
        let line = *self.space.lines.at(object.address());
        let is_young = line.is_young();
        if line.is_in_place() {
            (self.mark(object, is_young), is_young)
        } else if !line.is_condemned() {
            (object, is_young)
        } else if let Some(copy) = forwarding(object) {
            (copy, is_young)
        } else {
            (self.evacuate(object, is_young), is_young)
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Ref, is_young: bool) -> Ref {
        if self.space.is_start(object.address()) {
            return object;
        }
        // The object may have left before a neighbour made its line stay.
        if let Some(copy) = forwarding(object) {
            return copy;
        }
        let (shape, size) = (object.shape(), object.size());
        self.keep_lines(object.address(), size, is_young);
        self.note_alive(object, shape, size, is_young);
        object
    }

    #[inline(always)]
    fn keep_lines(&mut self, address: usize, size: usize, is_young: bool) {
        let kept = if is_young { Line::KeptYoung } else { Line::KeptOld };
        if size <= LINE_SIZE {
            *self.space.lines.at(address) = kept;
            *self.space.lines.at(address + size - 1) = kept;
        } else {
            self.space.lines.of(&(address..address + footprint(size))).fill(kept);
        }
    }

    #[inline(always)]
    fn note_alive(&mut self, object: Ref, shape: &Shape, size: usize, is_young: bool) {
        self.space.set_start(object.address());
        *match (size > MAX_SMALL_SIZE, is_young) {
            (false, true) => &mut self.outcome.live.young,
            (false, false) => &mut self.outcome.live.old,
            (true, _) if shape.has_references() => &mut self.outcome.live.large,
            (true, _) => &mut self.outcome.live.idle,
        } += size;
        if shape.has_references() {
            self.pending.push(object);
        }
    }

    #[inline(always)]
    fn evacuate(&mut self, object: Ref, is_young: bool) -> Ref {
        let (shape, size) = (object.shape(), object.size());
        let buffer = &self.buffers[usize::from(is_young)];
        if buffer.end - buffer.start < size.max(SHORT_COPY) && !self.refill(size, is_young) {
            return self.mark(object, is_young);
        }
        let buffer = &mut self.buffers[usize::from(is_young)];
        let (source, target) = (object.address() as *mut u8, buffer.start as *mut u8);
        buffer.start += size;
        // SAFETY: the buffer has room for the object and for a short copy, which may read on into a mapped line.
        let copy = unsafe {
            if size <= SHORT_COPY {
                target.cast::<[u8; SHORT_COPY]>().write(source.cast::<[u8; SHORT_COPY]>().read());
            } else {
                target.copy_from_nonoverlapping(source, size);
            }
            let copy = Ref::at(target as usize);
            source.cast::<[u32; 2]>().write([FORWARDED, compress(Some(copy))]);
            copy
        };
        self.note_alive(copy, shape, size, is_young);
        copy
    }

    #[cold]
    fn refill(&mut self, size: usize, is_young: bool) -> bool {
        if self.is_out_of_space {
            return false;
        }
        self.retire_buffer(is_young);
        let claim = self.space.take(size, MAX_SMALL_SIZE, if is_young { Line::Survivor } else { Line::Old });
        self.is_out_of_space = claim.is_none();
        if let Some(claim) = claim {
            self.outcome.survivor_lines.extend(is_young.then(|| claim.lines.clone()));
            self.buffers[usize::from(is_young)] = claim.lines;
        }
        !self.is_out_of_space
    }

    fn retire_buffer(&mut self, is_young: bool) {
        let buffer = std::mem::take(&mut self.buffers[usize::from(is_young)]);
        let unused = buffer.start.next_multiple_of(LINE_SIZE)..buffer.end;
        if !unused.is_empty() {
            self.space.label(&unused, Line::Free);
            if let Some(lines) = self.outcome.survivor_lines.last_mut().filter(|_| is_young) {
                lines.end = unused.start;
            }
        }
    }

    /// Updates a slot now, or once its object has been fetched.
    ///
    /// # Safety
    /// `address` must be a reference slot of an object.
    #[inline(always)]
    unsafe fn visit(&mut self, mut address: usize) {
        // SAFETY: the caller's promise.
        let Some(mut object) = (unsafe { load_ref(address) }) else { return };
        let target = object.address();
        if self.space.lines.at(target).is_condemned() {
            if target.abs_diff(self.last_reached) <= NEAR {
                // Objects that refer to one another were mostly allocated together, in one order or the other.
                [target - NEAR, target + NEAR].into_iter().for_each(memory::prefetch);
            } else {
                let start_bits = std::ptr::from_mut(self.space.starts.at(target)) as usize;
                [target, target + SHORT_COPY, start_bits].into_iter().for_each(memory::prefetch);
                let Some(oldest) = self.delayed.push(address) else { return };
                // SAFETY: only slots with objects are delayed.
                (address, object) = (oldest, unsafe { load_ref(oldest).unwrap_unchecked() });
            }
            self.last_reached = object.address();
        }
        // SAFETY: as above.
        unsafe { self.update(address, object) };
    }

    /// Follows the reference in a slot, and leaves its card dirty if it still leads to a young object.
    ///
    /// # Safety
    /// `address` must be a slot that holds `object`.
    #[inline(always)]
    unsafe fn update(&mut self, address: usize, object: Ref) {
        let (moved, is_young) = self.reach(object);
        // SAFETY: the caller's promise.
        unsafe {
            if moved != object {
                slot(address).store(compress(Some(moved)), Relaxed);
            }
            if is_young {
                cards::dirty(address);
            }
        }
    }

    /// Follows the references of an instance, or of the elements of an array that overlap `window`.
    #[inline(always)]
    fn scan(&mut self, object: Ref, window: Range<usize>) {
        let shape = object.shape();
        if shape.kind == Kind::Array {
            return self.scan_array(object, window);
        }
        if matches!(shape.kind, Kind::SoftReference | Kind::WeakReference) {
            self.discover(object);
        }
        for &offset in &shape.references {
            // SAFETY: the shape lists the slot.
            unsafe { self.visit(object.address() + offset as usize) };
        }
    }

    #[inline(never)]
    fn scan_array(&mut self, array: Ref, window: Range<usize>) {
        let shape = array.shape();
        let (first, stride) = (array.address() + shape.element_offset(0), shape.stride());
        let mut element = if window.start > first { window.start - (window.start - first) % stride } else { first };
        let mut end = window.end.min(array.address() + shape.element_offset(array.length()));
        if end > element + SLICE_SIZE {
            let rest = element + SLICE_SIZE.next_multiple_of(stride)..end;
            end = end.min(rest.start);
            self.pending_slices.push((array, rest));
        }
        while element < end {
            for &offset in &shape.references {
                // SAFETY: the shape lists the slot, and the element is in the array.
                unsafe { self.visit(element + offset as usize) };
            }
            element += stride;
        }
    }

    #[cold]
    fn discover(&mut self, reference: Ref) {
        if reference.shape().kind == Kind::SoftReference && !self.clears_soft_references {
            self.visit_referent(reference);
        } else {
            self.references.push(reference);
        }
    }

    fn visit_referent(&mut self, reference: Ref) {
        // SAFETY: the shape of a reference object gives the slot.
        unsafe { self.visit_now(reference.address() + reference.shape().referent_offset as usize) };
    }

    /// # Safety
    /// `address` must be a reference slot of an object.
    #[inline(never)]
    unsafe fn visit_now(&mut self, address: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(object) = load_ref(address) {
                self.last_reached = object.address();
                self.update(address, object);
            }
        }
    }

    /// Follows the references in old `lines`, which are in order.
    pub fn scan_lines(&mut self, lines: &[usize]) {
        let mut last: Option<Ref> = None;
        for (index, &line) in lines.iter().enumerate() {
            if let Some(&later) = lines.get(index + 4) {
                (later..later + LINE_SIZE).step_by(memory::CACHE_LINE_SIZE).for_each(memory::prefetch);
            }
            let window = line..line + LINE_SIZE;
            let overhanging = match last.filter(|last| last.end() > line) {
                // An instance is scanned whole, so once is enough.
                Some(last) => Some(last).filter(|last| last.shape().is_array()),
                None => self.space.object_covering(line).filter(|object| object.address() < line),
            };
            for object in overhanging.into_iter().chain(self.space.objects_in(line)) {
                self.scan(object, window.clone());
                last = Some(object);
            }
            self.scan_pending();
        }
    }

    /// Follows references until everything reachable has been reached.
    pub fn drain(&mut self) {
        self.scan_pending();
        while let Some(address) = self.delayed.pop() {
            // SAFETY: only slots are delayed.
            unsafe { self.visit_now(address) };
            self.scan_pending();
        }
    }

    #[inline(never)]
    fn scan_pending(&mut self) {
        loop {
            while let Some(object) = self.pending.pop() {
                self.scan(object, 0..usize::MAX);
            }
            let Some((array, window)) = self.pending_slices.pop() else { return };
            self.scan_array(array, window);
        }
    }

    /// Where an object is now, if it has been reached or is not being collected.
    pub fn survivor(&mut self, object: Ref) -> Option<Ref> {
        if self.space.is_start(object.address()) { Some(object) } else { forwarding(object) }
    }

    /// Clears the referents that nothing else has reached, and updates the others.
    pub fn settle_references(&mut self) {
        for reference in std::mem::take(&mut self.references) {
            let offset = reference.shape().referent_offset as usize;
            let Some(referent) = reference.get_ref(offset) else { continue };
            if self.survivor(referent).is_some() {
                self.visit_referent(reference);
            } else {
                reference.set::<u32>(offset, 0);
                self.outcome.cleared.push(reference);
            }
        }
    }

    pub fn finish(mut self) -> Outcome {
        self.retire_buffer(false);
        self.retire_buffer(true);
        self.outcome
    }
}
