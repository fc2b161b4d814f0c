//! Monitors and identity hash codes, which share an object's mark word:
//!
//! ```text
//! | hash, or 0                    | 00 |    unlocked
//! | owner's id     | re-entries:8 | 01 |    locked by one thread, with no hash and no one waiting
//! | index of a `Monitor`          | 10 |    anything else
//! ```
//!
//! An object has a [`Monitor`] only while a thread holds its lock, or is its *guest*: waits for the lock, or waits to be
//! notified. A guest leaves only once it has the lock. So a holder that finds no guest when it lets go is the last: it
//! puts the hash code back into the mark word, and keeps the monitor for the next object that needs one.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::lock_api::RawMutex as _;
use parking_lot::{Mutex, RawMutex};

use crate::heap::{Handle, Ref};
use crate::runtime::{Fault, Result, Status, Thread};

/// How many of the low bits of a mark word say what the others mean.
pub const TAG_BITS: u32 = 2;
/// Those bits.
pub const TAG_MASK: u32 = 0b11;
const UNLOCKED: u32 = 0b00;
/// The tag of a lock that needs no monitor.
pub const THIN: u32 = 0b01;
const INFLATED: u32 = 0b10;
/// What each further entry adds to a thin lock.
pub const ONE_REENTRY: u32 = 1 << TAG_BITS;
/// The bits that count them.
pub const REENTRIES: u32 = 0xff << TAG_BITS;
/// Where a thin lock has its owner's id.
pub const OWNER_SHIFT: u32 = 10;
const INDEX_BITS: usize = (u32::BITS - TAG_BITS) as usize;
/// Tries before a contender inflates the lock and sleeps.
const SPINS: u32 = 64;
/// In place of the hash code of a monitor that is being given back without one.
const SEALED: u32 = u32::MAX;
/// How many vacant monitors a thread keeps to itself.
const MAX_SPARES: usize = 8;

/// What does not fit in a mark word.
struct Monitor {
    /// A [`Tenancy`].
    tenancy: AtomicU64,
    /// It is locked while the monitor is vacant, so that a thread that meets no other never touches it.
    lock: RawMutex,
    /// The id of the thread that holds `lock`, or 0.
    owner: AtomicU32,
    reentries: AtomicU32,
    /// The serial number of the tenancy, above the hash code, or 0, or `SEALED`.
    hash: AtomicU64,
    waiters: Mutex<VecDeque<&'static Thread>>,
}

/// A monitor's time with one object, in one word, so that a thread can become a guest only while it lasts:
///
/// ```text
/// | serial number: 32 | has begun: 1 | guests: 31 |
/// ```
#[derive(Clone, Copy)]
struct Tenancy(u64);

impl Tenancy {
    const HAS_BEGUN: u64 = 1 << 31;
    const ONE_GUEST: u64 = 1;

    fn serial(self) -> u32 {
        (self.0 >> u32::BITS) as u32
    }

    fn has_begun(self) -> bool {
        self.0 & Tenancy::HAS_BEGUN != 0
    }

    fn has_guests(self) -> bool {
        self.0 & (Tenancy::HAS_BEGUN - 1) != 0
    }

    /// The one after it, which has not begun.
    fn next(self) -> Tenancy {
        Tenancy(u64::from(self.serial().wrapping_add(1)) << u32::BITS)
    }

    /// What `Monitor::hash` holds for a hash code during this tenancy.
    fn tag(self, hash: u32) -> u64 {
        u64::from(self.serial()) << u32::BITS | u64::from(hash)
    }
}

/// Segment `n` holds the monitors from index `1 << n` on, so that the table grows without a lock for its readers.
static SEGMENTS: [OnceLock<Box<[Monitor]>>; INDEX_BITS] = [const { OnceLock::new() }; INDEX_BITS];

#[inline]
fn monitor_at(index: u32) -> &'static Monitor {
    let first = 1 << index.ilog2();
    let segment = SEGMENTS[index.ilog2() as usize].get_or_init(|| (0..first).map(|_| Monitor::new()).collect());
    &segment[(index - first) as usize]
}

/// The vacant monitors that no thread keeps.
struct Pool {
    vacant: Vec<u32>,
    /// No monitor above this index has ever been used.
    last_index: u32,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { vacant: Vec::new(), last_index: 0 });

/// The indices of one thread's vacant monitors.
#[derive(Default)]
pub(in crate::runtime) struct Spares(RefCell<Vec<u32>>);

impl Spares {
    fn take(&self) -> u32 {
        if let Some(index) = self.0.borrow_mut().pop() {
            return index;
        }
        let mut pool = POOL.lock();
        pool.vacant.pop().unwrap_or_else(|| {
            pool.last_index += 1;
            pool.last_index
        })
    }

    fn put_back(&self, index: u32) {
        let mut spares = self.0.borrow_mut();
        if spares.len() < MAX_SPARES { spares.push(index) } else { POOL.lock().vacant.push(index) }
    }
}

#[inline]
fn thin(thread: &Thread) -> u32 {
    thread.id() << OWNER_SHIFT | THIN
}

/// What an object's mark word said at one moment.
enum State {
    /// Unlocked or thin.
    Plain { mark: u32 },
    /// Unless the thread is its holder or a guest, the monitor may since have gone to another object. Its tenancy tells.
    Inflated { monitor: &'static Monitor, tenancy: Tenancy },
}

#[inline]
fn state_of(object: Ref) -> State {
    loop {
        let mark = object.mark_word().load(Acquire);
        if mark & TAG_MASK != INFLATED {
            return State::Plain { mark };
        }
        let monitor = monitor_at(mark >> TAG_BITS);
        let tenancy = monitor.tenancy();
        if !tenancy.has_begun() {
            // The last holder is about to restore the mark word.
            std::thread::yield_now();
        } else if object.mark_word().load(Acquire) == mark {
            return State::Inflated { monitor, tenancy };
        }
    }
}

/// Gives the object a monitor that says what `mark` says, unless the mark word has changed. If the object was unlocked,
/// the thread now holds its lock.
fn inflate(thread: &Thread, object: Ref, mark: u32) -> bool {
    let index = thread.spare_monitors.take();
    let monitor = monitor_at(index);
    let tenancy = monitor.tenancy();
    debug_assert!(!tenancy.has_begun() && monitor.lock.is_locked() && monitor.waiters.lock().is_empty());
    let is_thin = mark & TAG_MASK == THIN;
    monitor.hash.store(tenancy.tag(if is_thin { 0 } else { mark >> TAG_BITS }), Relaxed);
    monitor.owner.store(if is_thin { mark >> OWNER_SHIFT } else { thread.id() }, Release);
    monitor.reentries.store(if is_thin { (mark & REENTRIES) >> TAG_BITS } else { 0 }, Relaxed);
    monitor.tenancy.store(tenancy.0 | Tenancy::HAS_BEGUN, Release);
    let is_done = object.mark_word().compare_exchange(mark, index << TAG_BITS | INFLATED, AcqRel, Relaxed).is_ok();
    if !is_done {
        monitor.tenancy.store(tenancy.next().0, Release);
        thread.spare_monitors.put_back(index);
    }
    is_done
}

/// Takes the monitor from an object, unless it has guests. The thread holds the lock, and if this succeeds has let go.
fn deflate(thread: &Thread, object: Ref, monitor: &Monitor) -> bool {
    let tenancy = monitor.tenancy();
    if tenancy.has_guests() || monitor.tenancy.compare_exchange(tenancy.0, tenancy.next().0, AcqRel, Relaxed).is_err() {
        return false;
    }
    let sealed = monitor.hash.fetch_update(AcqRel, Acquire, |word| (word as u32 == 0).then(|| tenancy.tag(SEALED)));
    let hash = sealed.unwrap_or_else(|word| word) as u32;
    let index = object.mark_word().load(Relaxed) >> TAG_BITS;
    debug_assert!(std::ptr::eq(monitor_at(index), monitor));
    object.mark_word().store(hash << TAG_BITS, Release);
    thread.spare_monitors.put_back(index);
    true
}

/// `monitorenter`.
#[inline]
pub fn enter(thread: &'static Thread, object: Handle) {
    let mark = object.mark_word();
    // An exchange costs as much when it fails, so look first.
    if mark.load(Relaxed) != 0 || mark.compare_exchange(0, thin(thread), Acquire, Relaxed).is_err() {
        enter_slowly(thread, object);
    }
}

fn enter_slowly(thread: &'static Thread, object: Handle) {
    let mut spins = 0;
    loop {
        let replace = |mark, locked| object.mark_word().compare_exchange(mark, locked, Acquire, Relaxed).is_ok();
        let has_entered = match state_of(*object) {
            State::Inflated { monitor, tenancy } => monitor.enter_during(tenancy, thread, object),
            State::Plain { mark: 0 } => replace(0, thin(thread)),
            State::Plain { mark } if mark & TAG_MASK == UNLOCKED => inflate(thread, *object, mark),
            State::Plain { mark } if mark & !REENTRIES == thin(thread) && mark & REENTRIES != REENTRIES => {
                replace(mark, mark + ONE_REENTRY)
            }
            State::Plain { mark } if mark & !REENTRIES != thin(thread) && spins < SPINS => {
                spins += 1;
                std::hint::spin_loop();
                false
            }
            State::Plain { mark } => {
                inflate(thread, *object, mark);
                false
            }
        };
        if has_entered {
            return;
        }
    }
}

/// `monitorexit`.
#[inline]
pub fn exit(thread: &'static Thread, object: Ref) -> Result<()> {
    let released = object.mark_word().fetch_update(Release, Relaxed, |mark| (mark == thin(thread)).then_some(0));
    released.map(drop).or_else(|mark| exit_slowly(thread, object, mark))
}

fn exit_slowly(thread: &'static Thread, object: Ref, mark: u32) -> Result<()> {
    if mark & !REENTRIES == thin(thread)
        && object.mark_word().compare_exchange(mark, mark - ONE_REENTRY, Release, Relaxed).is_ok()
    {
        return Ok(());
    }
    let monitor = owned_monitor(thread, object)?;
    let reentries = monitor.reentries.load(Relaxed);
    if reentries > 0 {
        monitor.reentries.store(reentries - 1, Relaxed);
    } else if !deflate(thread, object, monitor) {
        monitor.release();
    }
    Ok(())
}

/// The object's monitor, if the thread holds its lock. A thin lock gets one now.
fn held_monitor(thread: &Thread, object: Ref) -> Option<&'static Monitor> {
    loop {
        match state_of(object) {
            State::Inflated { monitor, tenancy } => {
                return (monitor.owner_during(tenancy) == Some(thread.id())).then_some(monitor);
            }
            State::Plain { mark } if mark & !REENTRIES != thin(thread) => return None,
            State::Plain { mark } => _ = inflate(thread, object, mark),
        }
    }
}

#[inline]
fn owned_monitor(thread: &'static Thread, object: Ref) -> Result<&'static Monitor> {
    held_monitor(thread, object).ok_or_else(|| thread.throw(Fault::IllegalMonitorState, "current thread is not owner"))
}

impl Monitor {
    fn new() -> Monitor {
        let lock = RawMutex::INIT;
        lock.lock();
        Monitor {
            tenancy: AtomicU64::new(0),
            lock,
            owner: AtomicU32::new(0),
            reentries: AtomicU32::new(0),
            hash: AtomicU64::new(0),
            waiters: Mutex::default(),
        }
    }

    #[inline]
    fn tenancy(&self) -> Tenancy {
        Tenancy(self.tenancy.load(Acquire))
    }

    /// The id of the thread that holds the lock, unless none does or the tenancy is over.
    #[inline]
    fn owner_during(&self, tenancy: Tenancy) -> Option<u32> {
        let owner = self.owner.load(Acquire);
        (owner != 0 && self.tenancy().serial() == tenancy.serial()).then_some(owner)
    }

    /// Takes the lock, unless the tenancy has changed.
    #[inline]
    fn enter_during(&self, tenancy: Tenancy, thread: &'static Thread, object: Handle) -> bool {
        if self.owner_during(tenancy) == Some(thread.id()) {
            self.reentries.store(self.reentries.load(Relaxed) + 1, Relaxed);
        } else if self.lock.try_lock() {
            // A free lock has guests. So if it is another object's by now, they will see to it.
            if self.tenancy().serial() != tenancy.serial() {
                self.release();
                return false;
            }
            self.take_over(thread, 0);
        } else if self.tenancy.compare_exchange(tenancy.0, tenancy.0 + Tenancy::ONE_GUEST, AcqRel, Relaxed).is_ok() {
            self.acquire_as_guest(thread, object, 0);
        } else {
            return false;
        }
        true
    }

    fn acquire_as_guest(&self, thread: &'static Thread, object: Handle, reentries: u32) {
        if !self.lock.try_lock() {
            self.contend(thread, object);
        }
        let before = Tenancy(self.tenancy.fetch_sub(Tenancy::ONE_GUEST, AcqRel));
        debug_assert!(before.has_begun() && before.has_guests());
        self.take_over(thread, reentries);
    }

    #[inline]
    fn take_over(&self, thread: &Thread, reentries: u32) {
        self.owner.store(thread.id(), Relaxed);
        self.reentries.store(reentries, Relaxed);
    }

    /// The object's hash code, which it gets now if it has none; `None` if the tenancy is over.
    fn hash_during(&self, tenancy: Tenancy, thread: &Thread) -> Option<u32> {
        let assign = |word| (word == tenancy.tag(0)).then(|| tenancy.tag(next_hash(thread)));
        _ = self.hash.fetch_update(AcqRel, Acquire, assign);
        let word = self.hash.load(Acquire);
        let hash = word as u32;
        (word == tenancy.tag(hash) && hash != SEALED).then_some(hash)
    }

    #[cold]
    fn contend(&self, thread: &'static Thread, object: Handle) {
        thread.awaited_monitor.set(Some(*object));
        thread.times_blocked.set(thread.times_blocked.get() + 1);
        thread.set_status(Status::Blocked);
        thread.blocking(|| self.lock.lock());
        thread.set_status(Status::Runnable);
        thread.awaited_monitor.set(None);
    }

    #[inline]
    fn release(&self) {
        self.owner.store(0, Relaxed);
        // SAFETY: the caller has the lock. This lock cares not which thread took it.
        unsafe { self.lock.unlock() };
    }
}

/// Runs `action` with an object's lock held.
pub fn synchronized<T>(thread: &'static Thread, object: Handle, action: impl FnOnce() -> Result<T>) -> Result<T> {
    enter(thread, object);
    let result = action();
    exit(thread, *object).and(result)
}

/// `Thread.holdsLock`.
pub fn is_held_by(thread: &Thread, object: Ref) -> bool {
    owner_id(object) == Some(thread.id())
}

/// The id of the thread that holds an object's lock.
pub fn owner_id(object: Ref) -> Option<u32> {
    match state_of(object) {
        State::Inflated { monitor, tenancy } => monitor.owner_during(tenancy),
        State::Plain { mark } => (mark & TAG_MASK == THIN).then_some(mark >> OWNER_SHIFT),
    }
}

/// `Object.wait`.
pub fn wait(thread: &'static Thread, object: Handle, timeout: Option<Duration>) -> Result<()> {
    let monitor = owned_monitor(thread, *object)?;
    thread.check_interrupt(None)?;
    thread.is_notified.store(false, Relaxed);
    monitor.waiters.lock().push_back(thread);
    let reentries = monitor.reentries.load(Relaxed);
    monitor.tenancy.fetch_add(Tenancy::ONE_GUEST, AcqRel);
    monitor.release();
    let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
    thread.awaited_monitor.set(Some(*object));
    thread.wait_until(status, timeout, || thread.is_notified.load(Acquire) || thread.is_interrupted());
    thread.awaited_monitor.set(None);
    // A thread that has stopped waiting leaves at once, or it would use up a notification while it waits for the lock.
    let mut waiters = monitor.waiters.lock();
    let is_notified = thread.is_notified.load(Acquire);
    if !is_notified {
        waiters.retain(|&waiter| waiter != thread);
    }
    drop(waiters);
    monitor.acquire_as_guest(thread, object, reentries);
    // A notification must not be lost to an interrupt, which stays pending instead.
    if is_notified { Ok(()) } else { thread.check_interrupt(None) }
}

/// `Object.notify` for a `count` of 1, and `notifyAll` for `usize::MAX`.
pub fn notify(thread: &'static Thread, object: Ref, count: usize) -> Result<()> {
    if object.mark_word().load(Acquire) & !REENTRIES == thin(thread) {
        return Ok(());
    }
    let mut waiters = owned_monitor(thread, object)?.waiters.lock();
    let count = count.min(waiters.len());
    for waiter in waiters.drain(..count) {
        waiter.is_notified.store(true, Release);
        waiter.wake();
    }
    Ok(())
}

/// `System.identityHashCode`. It reaches no safepoint.
#[inline]
pub fn identity_hash(thread: &Thread, object: Ref) -> i32 {
    loop {
        let hash = match state_of(object) {
            State::Plain { mark: 0 } => {
                let fresh = next_hash(thread);
                object.mark_word().compare_exchange(0, fresh << TAG_BITS, AcqRel, Relaxed).is_ok().then_some(fresh)
            }
            State::Plain { mark } if mark & TAG_MASK == UNLOCKED => Some(mark >> TAG_BITS),
            State::Plain { mark } => {
                inflate(thread, object, mark);
                None
            }
            State::Inflated { monitor, tenancy } => monitor.hash_during(tenancy, thread),
        };
        if let Some(hash) = hash {
            return hash as i32;
        }
    }
}

/// Thirty bits of a xorshift generator, never 0.
fn next_hash(thread: &Thread) -> u32 {
    let mut state = thread.hash_state.get();
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    thread.hash_state.set(state);
    (state >> TAG_BITS).max(1)
}
