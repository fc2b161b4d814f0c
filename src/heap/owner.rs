//! Things outside the heap that hold objects, and that live only as long as something needs them.
//!
//! The runtime has one [`Owner`] for each set of classes that is unloaded together, and one for each piece of compiled
//! code. A full collection traces through owners as it does through objects. It reaches one from
//!
//! - each object whose [`Shape`](super::Shape) belongs to it, or that has been [bound](Owner::bind) to it,
//! - each owner that [depends](Owner::depend_on) on it,
//! - a [`Keep`], and the frames that [`Hooks::thread_owners`](super::Hooks::thread_owners) reports.
//!
//! A young collection looks at no owner. It only keeps the young objects that any of them holds.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{fmt, mem, ptr};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::handles::pin_forever;
use super::object::Ref;

/// Holds objects at their addresses. All but [`Owner::is_dead`] is for running threads.
#[derive(Clone)]
pub struct Owner(Option<Arc<Record>>);

/// What a mortal owner consists of.
#[derive(Default)]
pub(super) struct Record {
    /// If no trace reaches it, it still lives while all that it holds does.
    is_weak: bool,
    /// By the trace under way.
    is_reached: AtomicBool,
    is_dead: AtomicBool,
    keeps: AtomicUsize,
    /// Of memory outside the heap.
    bytes: AtomicUsize,
    pub holdings: Mutex<Holdings>,
}

#[derive(Default)]
pub(super) struct Holdings {
    pub objects: Vec<Ref>,
    pub owners: FxHashSet<Owner>,
}

/// The mortal owners that have not died.
static LIVING: Mutex<Vec<Arc<Record>>> = Mutex::new(Vec::new());
/// The held objects that may be young.
pub(super) static RECENTLY_HELD: Mutex<Vec<Ref>> = Mutex::new(Vec::new());
/// The bytes that mortal owners have gained since the last full collection.
pub(super) static GROWTH: AtomicUsize = AtomicUsize::new(0);

impl Owner {
    /// The owner of all that lasts as long as the process.
    pub const PERMANENT: Owner = Owner(None);

    /// A new owner that keeps alive what it holds, and dies when nothing reaches it.
    pub fn strong() -> Keep {
        Owner::register(Record::default())
    }

    /// A new owner that keeps alive what it holds only while something reaches it, and dies with any of that.
    pub fn weak() -> Keep {
        Owner::register(Record { is_weak: true, ..Record::default() })
    }

    fn register(record: Record) -> Keep {
        let record = Arc::new(record);
        let keep = Owner(Some(Arc::clone(&record))).keep();
        LIVING.lock().push(record);
        keep
    }

    #[inline(always)]
    pub(super) fn record(&self) -> Option<&Arc<Record>> {
        self.0.as_ref()
    }

    /// Whether it can never die.
    #[inline]
    pub fn is_permanent(&self) -> bool {
        self.0.is_none()
    }

    /// Whether a collection has ended its life. The objects that it held may then be gone.
    #[inline]
    pub fn is_dead(&self) -> bool {
        self.record().is_some_and(|record| record.is_dead.load(Relaxed))
    }

    /// Keeps an object alive and at its address for as long as this owner lives.
    pub fn hold(&self, object: Ref) {
        let Some(record) = self.record() else { return pin_forever(object) };
        debug_assert!(!self.is_dead());
        record.holdings.lock().objects.push(object);
        RECENTLY_HELD.lock().push(object);
    }

    /// Makes another owner live for as long as this one does.
    pub fn depend_on(&self, other: &Owner) {
        if other.is_permanent() || other == self {
            return;
        }
        debug_assert!(!self.is_dead() && !other.is_dead());
        match self.record() {
            Some(record) => _ = record.holdings.lock().owners.insert(other.clone()),
            None => mem::forget(other.keep()),
        }
    }

    /// Makes this owner live for as long as the object does, in place of any other that was bound to it. The object's
    /// shape must have been made [bindable](super::Shape::bindable).
    pub fn bind(&self, object: Ref) {
        let offset = object.shape().binding_offset as usize;
        assert!(offset != 0 && !self.is_dead() && !self.record().is_some_and(|record| record.is_weak));
        object.set_bits(offset, self.record().map_or(0, |record| Arc::as_ptr(record) as usize));
    }

    /// Makes it live until the result is dropped.
    pub fn keep(&self) -> Keep {
        if let Some(record) = self.record() {
            debug_assert!(!self.is_dead());
            record.keeps.fetch_add(1, Relaxed);
        }
        Keep(self.clone())
    }

    /// Notes memory outside the heap that will be freed when it dies. Enough of that is worth a collection.
    pub fn note_growth(&self, bytes: usize) {
        if let Some(record) = self.record() {
            record.bytes.fetch_add(bytes, Relaxed);
            GROWTH.fetch_add(bytes, Relaxed);
        }
    }

    fn address(&self) -> *const Record {
        self.record().map_or(ptr::null(), Arc::as_ptr)
    }
}

impl PartialEq for Owner {
    fn eq(&self, other: &Owner) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Owner {}

impl Hash for Owner {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Debug for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Owner({:p})", self.address())
    }
}

/// Keeps an [`Owner`] alive.
#[must_use = "the owner may die as soon as this is dropped"]
pub struct Keep(Owner);

impl Keep {
    /// The owner that it keeps.
    pub fn owner(&self) -> &Owner {
        &self.0
    }
}

impl Drop for Keep {
    fn drop(&mut self) {
        if let Some(record) = self.0.record() {
            record.keeps.fetch_sub(1, Relaxed);
        }
    }
}

impl Record {
    /// The owner that an object has been bound to.
    ///
    /// # Safety
    /// A full collection must be tracing, and the result must not outlast that.
    pub unsafe fn bound_to<'a>(object: Ref) -> Option<&'a Record> {
        let offset = object.shape().binding_offset as usize;
        let address = if offset == 0 { 0 } else { object.get::<usize>(offset) };
        // SAFETY: each full collection since `bind` has reached the record from this object, so `LIVING` still has it.
        unsafe { (address as *const Record).as_ref() }
    }

    /// By the trace under way.
    #[inline(always)]
    pub fn is_reached(&self) -> bool {
        self.is_reached.load(Relaxed)
    }

    /// Tells whether this thread was the first.
    pub fn race_to_reach(&self) -> bool {
        !self.is_reached.swap(true, Relaxed)
    }

    /// Whether it has a [`Keep`].
    pub fn is_kept(&self) -> bool {
        self.keeps.load(Relaxed) > 0
    }
}

/// What became of the owners in a full collection.
#[derive(Clone, Copy, Default)]
pub(super) struct Fates {
    pub has_any_died: bool,
    /// What the others have outside the heap.
    pub living_bytes: usize,
}

/// The mortal owners that have not died.
pub(super) fn living() -> Vec<Arc<Record>> {
    LIVING.lock().clone()
}

/// Ends the lives that a finished trace has not saved, and readies the other owners for the next.
pub(super) fn settle(mut is_alive: impl FnMut(Ref) -> bool) -> Fates {
    let mut fates = Fates::default();
    let mut living = LIVING.lock();
    living.retain(|record| {
        let mut holdings = record.holdings.lock();
        let is_abandoned = Arc::strong_count(record) == 1;
        let lives = record.is_reached()
            || record.is_weak
                && !is_abandoned
                && holdings.objects.iter().all(|&object| is_alive(object))
                && holdings.owners.iter().filter_map(Owner::record).all(|other| other.is_reached());
        if lives {
            fates.living_bytes += record.bytes.load(Relaxed);
        } else {
            fates.has_any_died |= !is_abandoned;
            record.is_dead.store(true, Relaxed);
            // Owners may depend on each other in a circle.
            *holdings = Holdings::default();
        }
        lives
    });
    for record in living.iter() {
        record.is_reached.store(false, Relaxed);
    }
    RECENTLY_HELD.lock().clear();
    GROWTH.store(0, Relaxed);
    fates
}
