//! Allocation: bumping through a thread's buffer, getting another buffer, and collecting when there is none.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::collect::{Goal, Heap, Span};
use super::lock_heap;
use super::mutator::{Finally, Mutator};
use super::object::{REFERENCE_SIZE, Ref};
use super::owner::{GROWTH, Owner};
use super::shape::{Extension, Kind, Shape};
use super::space::{Claim, Line, MAX_SMALL_SIZE, footprint};

/// Buffers start this small and double, so that a thousand idle threads do not fill the nursery. Smaller holes are left
/// to the collector.
const MIN_BUFFER_SIZE: usize = 2 << 10;
/// An object above this size that misses the buffer gets lines of its own, and the buffer stays.
const MAX_BUFFERED_SIZE: usize = 4 << 10;

/// An allocation that has left the fast path.
#[derive(Clone, Copy)]
pub(super) struct RoomRequest<'a> {
    mutator: &'a Mutator,
    size: usize,
    is_held: bool,
}

impl RoomRequest<'_> {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn may_use_reserve(&self) -> bool {
        self.mutator.may_use_reserve.load(Relaxed)
    }
}

/// Room for an object, which must be made before the next safepoint.
pub(super) struct Room {
    address: usize,
    new_lines: Option<Claim>,
}

impl Mutator {
    /// A zeroed instance, or `None` if even a full collection leaves no room.
    #[inline(always)]
    pub fn allocate(&self, shape: &'static Shape) -> Option<Ref> {
        assert!(!shape.is_array());
        self.bump(shape, None, shape.instance_size())
    }

    /// A zeroed array, or `None` if even a full collection leaves no room.
    #[inline(always)]
    pub fn allocate_array(&self, shape: &'static Shape, length: u32) -> Option<Ref> {
        assert!(shape.is_array());
        self.bump(shape, Some(length), shape.array_size(length))
    }

    /// A zeroed instance that never moves or dies.
    pub fn allocate_immortal(&self, shape: &'static Shape) -> Option<Ref> {
        self.allocate_held(shape, &Owner::PERMANENT)
    }

    /// A zeroed instance that an owner holds. Such objects are packed together, away from those that come and go.
    pub fn allocate_held(&self, shape: &'static Shape, owner: &Owner) -> Option<Ref> {
        assert!(!shape.is_array());
        let request = RoomRequest { mutator: self, size: shape.instance_size(), is_held: true };
        self.allocate_slowly(request, shape, None).inspect(|&object| owner.hold(object))
    }

    /// As [`Mutator::allocate_held`], for an extensible shape.
    pub fn allocate_extended(&self, shape: &'static Shape, extension: Extension, owner: &Owner) -> Option<Ref> {
        assert!(shape.kind == Kind::Extensible && extension.references <= extension.bytes / REFERENCE_SIZE as u32);
        let words = shape.layout.count_for(extension.bytes);
        let request = RoomRequest { mutator: self, size: shape.array_size(words), is_held: true };
        let object = self.allocate_slowly(request, shape, Some(words))?;
        object.set_bits(Extension::REFERENCES_OFFSET, extension.references);
        owner.hold(object);
        Some(object)
    }

    #[inline(always)]
    fn bump(&self, shape: &'static Shape, length: Option<u32>, size: usize) -> Option<Ref> {
        let buffer = self.buffer();
        if size > buffer.end - buffer.start {
            return self.allocate_slowly(RoomRequest { mutator: self, size, is_held: false }, shape, length);
        }
        self.top.store(buffer.start + size, Relaxed);
        // SAFETY: the buffer is zeroed, and this thread's own.
        Some(unsafe { Ref::initialize(buffer.start, shape, length) })
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&self, request: RoomRequest, shape: &'static Shape, length: Option<u32>) -> Option<Ref> {
        let make = |room: Room| {
            if let Some(claim) = &room.new_lines {
                claim.zero();
            }
            // SAFETY: the room is zeroed, and was granted to this request.
            unsafe { Ref::initialize(room.address, shape, length) }
        };
        loop {
            let room = lock_heap().grant_within_budget(request);
            if let Some(room) = room {
                return Some(make(room));
            }
            if let Some(room) = self.try_stop_the_world(|| self.pause(Goal::Allocate(request))) {
                let object = room.map(make);
                after_collection();
                return object;
            }
        }
    }

    /// Collects the whole heap, as `System.gc()` does.
    pub fn collect(&self) {
        self.collect_for(Goal::CollectAll);
    }

    /// Collects the whole heap if owners have gained much memory outside it, which allocation would never notice.
    pub fn collect_if_owners_have_grown(&self) {
        if GROWTH.load(Relaxed) == 0 {
            return;
        }
        let allowed = lock_heap().policy.owner_growth_bytes;
        // Of several threads only one finds it so.
        if GROWTH.fetch_update(Relaxed, Relaxed, |growth| (growth > allowed).then_some(0)).is_ok() {
            self.collect_for(Goal::CollectOwners);
        }
    }

    /// Collects only the young objects.
    pub fn collect_young(&self) {
        self.collect_for(Goal::CollectYoung);
    }

    fn collect_for(&self, goal: Goal) {
        self.stop_the_world(|| self.pause(goal));
        after_collection();
    }

    fn pause(&self, goal: Goal) -> Option<Room> {
        let mut heap = lock_heap();
        let room = heap.pause(goal);
        if std::mem::take(&mut heap.has_dead_owners) {
            let owners_died = heap.hooks.owners_died;
            drop(heap);
            owners_died();
        }
        room
    }

    /// Lets `f` allocate from the little that is held back for building an `OutOfMemoryError`.
    pub fn with_reserve<R>(&self, f: impl FnOnce() -> R) -> R {
        let before = self.may_use_reserve.swap(true, Relaxed);
        let _restore = Finally(|| self.may_use_reserve.store(before, Relaxed));
        f()
    }

    /// The size of all objects that this thread has allocated. Any thread may ask.
    pub fn allocated_bytes(&self) -> u64 {
        let _heap = lock_heap();
        self.handed_out.load(Relaxed) - self.buffer().len() as u64
    }

    fn set_buffer(&self, buffer: Range<usize>) {
        self.top.store(buffer.start, Relaxed);
        self.end.store(buffer.end, Relaxed);
    }
}

fn after_collection() {
    let collected = lock_heap().hooks.collected;
    collected();
}

impl Heap {
    fn grant_within_budget(&mut self, request: RoomRequest) -> Option<Room> {
        let used_bytes = self.space.used_bytes();
        let is_stressed = self.stress.as_mut().is_some_and(|stress| stress.is_due(used_bytes));
        if is_stressed || self.eden_bytes.saturating_add(request.size) > self.policy.nursery_bytes {
            return None;
        }
        self.grant(request)
    }

    /// Finds room, unless that would take the heap past its maximum.
    pub(super) fn grant(&mut self, request: RoomRequest) -> Option<Room> {
        let RoomRequest { mutator, size, is_held } = request;
        if is_held && size <= self.held_buffer.len() {
            mutator.handed_out.fetch_add(size as u64, Relaxed);
            self.held_buffer.start += size;
            return Some(Room { address: self.held_buffer.start - size, new_lines: None });
        }
        let claim = self.take_eden(request)?;
        let (address, rest) = (claim.lines.start, claim.lines.start + size..claim.lines.end);
        let mut room = Room { address, new_lines: Some(claim) };
        self.handed_out += size as u64;
        mutator.handed_out.fetch_add(size as u64, Relaxed);
        if size > MAX_SMALL_SIZE {
            self.space.large.insert(address);
            self.space.marks().set_start(address);
        } else if is_held {
            // Other threads may use this buffer as soon as the lock is free.
            if let Some(claim) = room.new_lines.take() {
                claim.zero();
            }
            self.retire_held_buffer();
            self.handed_out += rest.len() as u64;
            self.held_buffer = rest;
        } else if size <= MAX_BUFFERED_SIZE {
            self.retire_buffer(mutator);
            self.handed_out += rest.len() as u64;
            mutator.handed_out.fetch_add(rest.len() as u64, Relaxed);
            mutator.set_buffer(rest);
        }
        Some(room)
    }

    fn take_eden(&mut self, request: RoomRequest) -> Option<Claim> {
        let available = self.policy.limit(request.may_use_reserve()).saturating_sub(self.space.used_bytes());
        if request.size > available {
            return None;
        }
        let size = footprint(request.size);
        let wanted = if size > MAX_BUFFERED_SIZE || self.stress.is_some() {
            size
        } else if request.is_held {
            MIN_BUFFER_SIZE
        } else {
            let wanted = request.mutator.next_buffer_size.load(Relaxed).max(MIN_BUFFER_SIZE);
            request.mutator.next_buffer_size.store((2 * wanted).min(MAX_SMALL_SIZE), Relaxed);
            wanted.min(available)
        };
        let mut take = |least| self.space.take_within(self.policy.page_limit, least, wanted, Line::Eden);
        let claim = take(size.max(wanted.min(MIN_BUFFER_SIZE))).or_else(|| take(size))?;
        self.eden_bytes += claim.lines.len();
        self.eden.push(Span { lines: claim.lines.clone(), is_large: size > MAX_SMALL_SIZE });
        Some(claim)
    }

    /// Takes away the buffer of a thread that is stopped, or is the current one.
    pub(super) fn retire_buffer(&mut self, mutator: &Mutator) {
        let unused = mutator.buffer().len() as u64;
        self.handed_out -= unused;
        mutator.handed_out.fetch_sub(unused, Relaxed);
        mutator.set_buffer(0..0);
    }

    fn retire_held_buffer(&mut self) {
        self.handed_out -= std::mem::take(&mut self.held_buffer).len() as u64;
    }

    /// Takes away all buffers before a collection. A thread that allocates little will get a smaller one next.
    pub(super) fn retire_buffers(&mut self, threads: &[&Mutator]) {
        self.retire_held_buffer();
        for mutator in threads {
            self.retire_buffer(mutator);
            mutator.next_buffer_size.store(mutator.next_buffer_size.load(Relaxed) / 4, Relaxed);
        }
    }
}
