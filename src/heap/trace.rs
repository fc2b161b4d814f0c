//! The one trace behind every kind of collection. The label of an object's line says what becomes of it: it is ignored,
//! copied, or marked where it is.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use parking_lot::Mutex;

use super::cards;
use super::collect::Scope;
use super::crew::{Crew, SLICE_SIZE, WORKERS, Work};
use super::object::{Ref, compress, decompress, load_ref, slot};
use super::owner::Record;
use super::shape::{Kind, Shape, Strength};
use super::space::{LINE_SIZE, Line, MAX_SMALL_SIZE, Marks, Space, footprint};
use crate::platform::{memory, thread};

/// Set in the class word of an object that has moved. Its mark word then says where to.
const FORWARDED: u32 = 1;
/// How many objects are scanned between two looks at whether to share the work.
const STINT: usize = 256;
/// Most objects are this small, and are copied by one fixed-size move.
const SHORT_COPY: usize = 32;
/// An object within this distance of the last one is taken to be in the cache.
const NEAR: usize = 2 * LINE_SIZE;

/// A trace does not recurse.
const HELPER_STACK_BYTES: usize = 256 << 10;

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
    fn add(&mut self, other: Live) {
        self.young += other.young;
        self.old += other.old;
        self.large += other.large;
        self.idle += other.idle;
    }

    /// The bytes that took work to keep.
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

/// While it `IS_SHARED`, other threads trace too, and may reach the same object at the same time.
pub(super) struct Tracer<'a, 's, const IS_SHARED: bool = false> {
    space: &'a Mutex<&'s mut Space>,
    marks: Marks,
    scope: Scope,
    pending: Work,
    /// Owners that have been reached, and whose holdings have not.
    pending_owners: Vec<&'a Record>,
    /// How many more objects may be scanned in this stint.
    fuel: usize,
    /// Lines that an object reaches into and keeps. They stay only once no thread may be copying out of them.
    kept_later: Vec<(usize, Line)>,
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
fn forwarding(header: u64) -> Option<Ref> {
    // SAFETY: `Tracer::evacuate` left the address of the copy in the mark word.
    (header as u32 & FORWARDED != 0).then(|| unsafe { decompress((header >> u32::BITS) as u32) }).flatten()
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

impl<'a, 's, const IS_SHARED: bool> Tracer<'a, 's, IS_SHARED> {
    /// It looks for helpers once it has scanned `fuel` objects.
    pub fn new(space: &'a Mutex<&'s mut Space>, scope: Scope, fuel: usize) -> Self {
        Tracer {
            space,
            marks: space.lock().marks(),
            scope,
            pending: Work { objects: Vec::with_capacity(256), slices: Vec::new() },
            pending_owners: Vec::new(),
            fuel,
            kept_later: Vec::new(),
            delayed: Delayed::default(),
            last_reached: 0,
            references: Vec::new(),
            buffers: [0..0, 0..0],
            is_out_of_space: false,
            outcome: Outcome::default(),
        }
    }

    /// Keeps an object from moving, without keeping it alive. That costs no lines unless the object would be copied.
    /// It comes before anything is reached.
    pub fn hold_lightly(&mut self, object: Ref) {
        if !self.marks.line(object.address()).is_in_place()
            && let Some(is_young) = self.fate(object)
        {
            self.keep_lines(object.address(), object.size(), is_young);
        }
    }

    /// Keeps an owner alive. Its objects must have been held.
    #[inline(always)]
    pub fn reach_owner(&mut self, owner: &'a Record) {
        if !owner.is_reached() {
            self.reach_new_owner(owner);
        }
    }

    #[cold]
    fn reach_new_owner(&mut self, owner: &'a Record) {
        if owner.race_to_reach() {
            self.pending_owners.push(owner);
        }
    }

    fn scan_pending_owners(&mut self) {
        while let Some(owner) = self.pending_owners.pop() {
            let holdings = owner.holdings.lock();
            for &object in &holdings.objects {
                self.pin(object);
            }
            for other in holdings.owners.iter().filter_map(|other| other.record()) {
                // SAFETY: no record is freed during a trace.
                self.reach_owner(unsafe { &*Arc::as_ptr(other) });
            }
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
        let line = self.marks.line(object.address());
        line.is_condemned().then_some(line.is_young())
    }

    /// Keeps an object alive. Returns where it is now, and whether it is still young.
    #[inline(always)]
    pub fn reach(&mut self, object: Ref) -> (Ref, bool) {
        let line = self.marks.line(object.address());
        let is_young = line.is_young();
        if line.is_in_place() {
            (self.mark(object, is_young), is_young)
        } else if !line.is_condemned() {
            (object, is_young)
        } else {
            let header = object.header().load(Acquire);
            (forwarding(header).unwrap_or_else(|| self.evacuate(object, header, is_young)), is_young)
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Ref, is_young: bool) -> Ref {
        if self.marks.is_start(object.address()) {
            return object;
        }
        // The object may have left before a neighbour made its line stay.
        if let Some(copy) = forwarding(object.header().load(Relaxed)) {
            return copy;
        }
        if !IS_SHARED {
            self.marks.set_start(object.address());
        } else if !self.marks.race_to_set_start(object.address()) {
            return object;
        }
        let (shape, size) = (object.shape(), object.size());
        self.keep_lines(object.address(), size, is_young);
        self.note_alive(object, shape, size, is_young);
        object
    }

    #[inline(always)]
    fn keep_lines(&mut self, address: usize, size: usize, is_young: bool) {
        let (kept, last) = (if is_young { Line::KeptYoung } else { Line::KeptOld }, address + footprint(size) - 1);
        self.marks.set_line(address, kept);
        if size > LINE_SIZE {
            for line in (address..last - last % LINE_SIZE).step_by(LINE_SIZE) {
                self.marks.set_line(line, kept);
            }
        }
        if IS_SHARED && !self.marks.line(last).is_in_place() {
            self.kept_later.push((last, kept));
        } else {
            self.marks.set_line(last, kept);
        }
    }

    #[inline(always)]
    fn note_alive(&mut self, object: Ref, shape: &'a Shape, size: usize, is_young: bool) {
        *match (size > MAX_SMALL_SIZE, is_young) {
            (false, true) => &mut self.outcome.live.young,
            (false, false) => &mut self.outcome.live.old,
            (true, _) if shape.has_references() => &mut self.outcome.live.large,
            (true, _) => &mut self.outcome.live.idle,
        } += size;
        if shape.has_references() {
            self.pending.objects.push(object);
        }
        if self.scope != Scope::Young
            && let Some(owner) = shape.owner.record()
        {
            self.reach_owner(owner);
        }
    }

    #[inline(always)]
    fn evacuate(&mut self, object: Ref, header: u64, is_young: bool) -> Ref {
        // SAFETY: the header was read before any thread had forwarded the object.
        let shape = unsafe { &*(header as u32 as usize as *const Shape) };
        let (size, buffer) = (shape.array_size(object.length()), &self.buffers[usize::from(is_young)]);
        if buffer.end - buffer.start < size.max(SHORT_COPY) && !self.refill(size, is_young) {
            assert!(!IS_SHARED, "work is shared only where there is room");
            return self.mark(object, is_young);
        }
        let buffer = &mut self.buffers[usize::from(is_young)];
        let (source, target) = (object.address() as *const u8, buffer.start as *mut u8);
        // SAFETY: the buffer has room for the object and for a short copy, which may read on into a mapped line.
        let copy = unsafe {
            if size <= SHORT_COPY {
                target.cast::<[u8; SHORT_COPY]>().write(source.cast::<[u8; SHORT_COPY]>().read());
            } else {
                target.copy_from_nonoverlapping(source, size);
            }
            Ref::at(target as usize)
        };
        let forwarded = u64::from(compress(Some(copy))) << u32::BITS | u64::from(FORWARDED);
        if !IS_SHARED {
            object.header().store(forwarded, Relaxed);
        } else if let Err(other) = object.header().compare_exchange(header, forwarded, AcqRel, Acquire) {
            return forwarding(other).expect("only forwarding changes a header");
        }
        buffer.start += size;
        self.marks.set_start(copy.address());
        self.note_alive(copy, shape, size, is_young);
        copy
    }

    #[cold]
    fn refill(&mut self, size: usize, is_young: bool) -> bool {
        if self.is_out_of_space {
            return false;
        }
        self.retire_buffer(is_young);
        let claim = self.space.lock().take(size, MAX_SMALL_SIZE, if is_young { Line::Survivor } else { Line::Old });
        self.is_out_of_space = claim.is_none();
        if let Some(claim) = claim {
            self.outcome.survivor_lines.extend(is_young.then(|| claim.lines.clone()));
            self.buffers[usize::from(is_young)] = claim.lines;
        }
        !self.is_out_of_space
    }

    fn retire_buffer(&mut self, is_young: bool) {
        let buffer = mem::take(&mut self.buffers[usize::from(is_young)]);
        let unused = buffer.start.next_multiple_of(LINE_SIZE)..buffer.end;
        if !unused.is_empty() {
            self.space.lock().label(&unused, Line::Free);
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
        if self.marks.line(target).is_condemned() {
            if target.abs_diff(self.last_reached) <= NEAR {
                // Objects that refer to one another were mostly allocated together, in one order or the other.
                memory::prefetch(target - NEAR);
                memory::prefetch(target + NEAR);
            } else {
                memory::prefetch(target);
                memory::prefetch(target + SHORT_COPY);
                memory::prefetch(std::ptr::from_ref(self.marks.starts(target)) as usize);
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
        if shape.kind != Kind::Instance {
            self.scan_special(object);
        }
        for &offset in &shape.references {
            // SAFETY: the shape lists the slot.
            unsafe { self.visit(object.address() + offset as usize) };
        }
    }

    #[inline(never)]
    fn scan_array(&mut self, array: Ref, window: Range<usize>) {
        let shape = array.shape();
        let layout = shape.layout;
        let first = array.address() + layout.offset(0);
        let mut element = first;
        if window.start > first {
            element = window.start - layout.offset_in_element(window.start - array.address());
        }
        let mut end = window.end.min(array.address() + layout.offset(array.length()));
        if end > element + SLICE_SIZE {
            let rest = element + layout.bytes(layout.count_for(SLICE_SIZE as u32))..end;
            end = end.min(rest.start);
            self.pending.slices.push((array, rest));
        }
        while element < end {
            for &offset in &shape.references {
                // SAFETY: the shape lists the slot, and the element is in the array.
                unsafe { self.visit(element + offset as usize) };
            }
            element += layout.bytes(1);
        }
    }

    /// Deals with what an instance holds besides the references that its shape lists.
    #[cold]
    fn scan_special(&mut self, object: Ref) {
        if self.scope != Scope::Young
            // SAFETY: this is the trace of a full collection.
            && let Some(owner) = unsafe { Record::bound_to(object) }
        {
            self.reach_owner(owner);
        }
        match (object.shape().kind, object.shape().strength) {
            (Kind::Extensible, _) => {
                for offset in object.extension_references() {
                    // SAFETY: the extension has this slot.
                    unsafe { self.visit(object.address() + offset) };
                }
            }
            (Kind::Reference, Strength::Soft) if self.scope != Scope::LastResort => self.visit_referent(object),
            (Kind::Reference, Strength::Final { next_offset }) if object.listed_ref(next_offset as usize).is_some() => {
                self.visit_referent(object);
            }
            (Kind::Reference, _) => self.references.push(object),
            _ => {}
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

    /// Follows references until none is left, or the fuel has run out. Tells whether none is left.
    fn drain_stint(&mut self) -> bool {
        self.scan_pending();
        while let Some(address) = self.delayed.pop() {
            // SAFETY: only slots are delayed.
            unsafe { self.visit_now(address) };
            self.scan_pending();
        }
        self.scan_pending_owners();
        self.fuel = STINT;
        self.pending.is_empty()
    }

    #[inline(never)]
    fn scan_pending(&mut self) {
        let mut fuel = self.fuel;
        while fuel > 0 {
            if let Some(object) = self.pending.objects.pop() {
                self.scan(object, 0..usize::MAX);
            } else if let Some((array, window)) = self.pending.slices.pop() {
                self.scan_array(array, window);
            } else {
                break;
            }
            fuel -= 1;
        }
        self.fuel = fuel;
    }

    /// Gives back the lines that it has not filled.
    pub fn finish(&mut self) -> Outcome {
        self.retire_buffer(false);
        self.retire_buffer(true);
        mem::take(&mut self.outcome)
    }
}

impl Tracer<'_, '_> {
    /// Follows the references in old `lines`, which are in order.
    pub fn scan_lines(&mut self, lines: &[usize]) {
        let mut last: Option<Ref> = None;
        for (index, &line) in lines.iter().enumerate() {
            if let Some(&later) = lines.get(index + 4) {
                for address in (later..later + LINE_SIZE).step_by(memory::CACHE_LINE_SIZE) {
                    memory::prefetch(address);
                }
            }
            let window = line..line + LINE_SIZE;
            let mut space = self.space.lock();
            let overhanging = match last.filter(|last| last.end() > line) {
                // An instance is scanned whole, so once is enough.
                Some(last) => Some(last).filter(|last| last.shape().is_array()),
                None => space.object_covering(line).filter(|object| object.address() < line),
            };
            let objects = overhanging.into_iter().chain(space.objects_in(line));
            drop(space);
            for object in objects {
                self.scan(object, window.clone());
                last = Some(object);
            }
            self.scan_pending();
        }
    }

    /// Follows references until everything reachable has been reached: alone while the first fuel lasts, and then with
    /// helpers as soon as there is enough for them.
    pub fn drain(&mut self) {
        while !self.drain_stint() {
            if self.pending.is_worth_sharing() && *WORKERS > 1 && self.space.lock().has_room_for_copies() {
                self.drain_together();
            }
        }
    }

    fn drain_together(&mut self) {
        let (crew, space, scope) = (Crew::new(mem::take(&mut self.pending)), self.space, self.scope);
        let finished = Mutex::new(Vec::new());
        let work = || {
            let mut tracer = Tracer::<true>::new(space, scope, STINT);
            crew.join(|work| {
                tracer.pending = work;
                while !tracer.drain_stint() {
                    crew.share(&mut tracer.pending);
                }
            });
            finished.lock().push((tracer.finish(), tracer.references, tracer.kept_later));
        };
        thread::run_with_helpers("byval-gc", *WORKERS - 1, HELPER_STACK_BYTES, &work);
        self.retire_buffer(true);
        for (Outcome { live, survivor_lines, .. }, references, kept_later) in finished.into_inner() {
            self.outcome.live.add(live);
            self.outcome.survivor_lines.extend(survivor_lines);
            self.references.extend(references);
            for (address, line) in kept_later {
                self.marks.set_line(address, line);
            }
        }
    }

    /// Where an object is now, if it has been reached or is not being collected.
    pub fn survivor(&mut self, object: Ref) -> Option<Ref> {
        if self.marks.is_start(object.address()) { Some(object) } else { forwarding(object.header().load(Relaxed)) }
    }

    /// Deals with the referents that nothing else has reached, from the strongest kind of reference to the weakest.
    pub fn settle_references(&mut self) {
        self.clear_dead_referents(|strength| matches!(strength, Strength::Soft | Strength::Weak));
        // All that are dead are found before any is revived, since one may lead to another.
        for reference in self.take_with_dead_referents(|strength| matches!(strength, Strength::Final { .. })) {
            if let Strength::Final { next_offset } = reference.shape().strength
                && reference.listed_ref(next_offset as usize).is_none()
            {
                reference.set_bits(next_offset as usize, compress(Some(reference)));
                self.outcome.cleared.push(reference);
                self.visit_referent(reference);
            }
        }
        self.drain();
        self.clear_dead_referents(|_| true);
    }

    fn clear_dead_referents(&mut self, is_due: fn(Strength) -> bool) {
        for reference in self.take_with_dead_referents(is_due) {
            let offset = reference.shape().referent_offset as usize;
            // A reference may have been found twice.
            if reference.listed_ref(offset).is_some() {
                reference.set_bits::<u32>(offset, 0);
                self.outcome.cleared.push(reference);
            }
        }
    }

    /// Takes the references that are due off the list. Those whose referents live are updated, and the others returned.
    fn take_with_dead_referents(&mut self, is_due: fn(Strength) -> bool) -> Vec<Ref> {
        let mut due = Vec::from_iter(self.references.extract_if(.., |reference| is_due(reference.shape().strength)));
        due.retain(|&reference| {
            let Some(referent) = reference.listed_ref(reference.shape().referent_offset as usize) else { return false };
            let is_alive = self.survivor(referent).is_some();
            if is_alive {
                self.visit_referent(reference);
            }
            !is_alive
        });
        due
    }
}
