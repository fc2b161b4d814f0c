//! References that live outside both the heap and the stacks.
//!
//! Each kind of handle has a table of slots, and a list of those that may point at young objects, so that a young
//! collection pays nothing for the rest. A handle may be dropped anywhere; all else is for running threads.

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;

use super::object::{Ref, compress, decompress};

/// A table grows by this many slots, which never move.
const SLOTS_IN_CHUNK: usize = 256;

#[derive(Default)]
struct Slot {
    object: AtomicU32,
    is_recent: AtomicBool,
}

impl Slot {
    #[inline]
    fn get(&self) -> Option<Ref> {
        // SAFETY: the collector keeps every slot up to date.
        unsafe { decompress(self.object.load(Acquire)) }
    }
}

struct Slots {
    chunks: Vec<&'static [Slot]>,
    unused: Vec<&'static Slot>,
    recent: Vec<&'static Slot>,
}

pub(super) struct Table(Mutex<Slots>);

pub(super) static STRONG: Table = Table::new();
pub(super) static WEAK: Table = Table::new();
pub(super) static PINNED: Table = Table::new();

impl Table {
    const fn new() -> Table {
        Table(Mutex::new(Slots { chunks: Vec::new(), unused: Vec::new(), recent: Vec::new() }))
    }

    fn add(&self, object: Option<Ref>) -> &'static Slot {
        let mut slots = self.0.lock();
        if slots.unused.is_empty() {
            let chunk = Vec::from_iter((0..SLOTS_IN_CHUNK).map(|_| Slot::default())).leak();
            slots.chunks.push(chunk);
            slots.unused.extend(chunk.iter().rev());
        }
        let slot = slots.unused.pop().expect("just refilled");
        drop(slots);
        self.set(slot, object);
        slot
    }

    fn set(&self, slot: &'static Slot, object: Option<Ref>) {
        slot.object.store(compress(object), Release);
        if object.is_some() && !slot.is_recent.load(Relaxed) && !slot.is_recent.swap(true, Relaxed) {
            self.0.lock().recent.push(slot);
        }
    }

    fn remove(&self, slot: &'static Slot) {
        let mut slots = self.0.lock();
        slot.object.store(0, Relaxed);
        slots.unused.push(slot);
    }

    /// Replaces the object of every slot, or only of the recent ones.
    pub fn update(&self, only_recent: bool, mut replace: impl FnMut(Ref) -> Option<Ref>) {
        let slots = self.0.lock();
        let mut update = |slot: &Slot| slot.object.store(compress(slot.get().and_then(&mut replace)), Relaxed);
        if only_recent {
            for slot in &slots.recent {
                update(slot);
            }
        } else {
            for slot in slots.chunks.iter().copied().flatten() {
                update(slot);
            }
        }
    }

    /// Takes the slots that no longer point at young objects off the recent list.
    pub fn age(&self, mut is_young: impl FnMut(Ref) -> bool) {
        self.0.lock().recent.retain(|slot| {
            let is_recent = slot.get().is_some_and(&mut is_young);
            slot.is_recent.store(is_recent, Relaxed);
            is_recent
        });
    }
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident in $table:ident) => {
        $(#[$doc])*
        pub struct $name(&'static Slot);

        impl Drop for $name {
            fn drop(&mut self) {
                $table.remove(self.0);
            }
        }

        impl Clone for $name {
            fn clone(&self) -> $name {
                $name($table.add(self.0.get()))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.debug_tuple(stringify!($name)).field(&self.0.get()).finish()
            }
        }

        impl $name {
            pub fn new(object: Option<Ref>) -> $name {
                $name($table.add(object))
            }

            #[inline]
            pub fn get(&self) -> Option<Ref> {
                self.0.get()
            }

            pub fn set(&self, object: Option<Ref>) {
                $table.set(self.0, object);
            }
        }

        impl Default for $name {
            fn default() -> $name {
                $name::new(None)
            }
        }
    };
}

handle! {
    /// Keeps an object alive, and follows it when it moves.
    Root in STRONG
}

handle! {
    /// Follows an object, and becomes null when it dies.
    WeakRoot in WEAK
}

/// Keeps an object alive and at its address for the rest of the process.
pub fn pin_forever(object: Ref) {
    PINNED.add(Some(object));
}

pub(super) static CLEARED: Mutex<Vec<Root>> = Mutex::new(Vec::new());

/// The reference objects whose referents the collector has cleared since the last call.
pub fn take_cleared_references() -> Vec<Root> {
    std::mem::take(&mut CLEARED.lock())
}

/// Whether [`take_cleared_references`] would return any.
pub fn has_cleared_references() -> bool {
    !CLEARED.lock().is_empty()
}
