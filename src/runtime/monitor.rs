//! Monitors and identity hash codes, which share an object's mark word:
//!
//! ```text
//! | hash, or 0                    | 00 |    unlocked
//! | owner's id     | re-entries:8 | 01 |    locked by one thread, with no hash and no one waiting
//! | index of a `Monitor`          | 10 |    anything else
//! ```
//!
//! An object has a [`Monitor`] only while a thread uses it: holds its lock, waits for that, or waits to be notified. The
//! last user puts the hash code back into the mark word, and keeps the monitor for the next object that needs one.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use parking_lot::lock_api::RawMutex as _;
use parking_lot::{Mutex, RawMutex};

use super::{Fault, Result, Status, Thread};
use crate::heap::{Handle, Ref};

pub const TAG_BITS: u32 = 2;
pub const TAG_MASK: u32 = 0b11;
const UNLOCKED: u32 = 0b00;
pub const THIN: u32 = 0b01;
const INFLATED: u32 = 0b10;
const ONE_REENTRY: u32 = 1 << TAG_BITS;
const REENTRIES: u32 = 0xff << TAG_BITS;
pub const OWNER_SHIFT: u32 = 10;
const INDEX_BITS: usize = (u32::BITS - TAG_BITS) as usize;
/// Tries before a contender inflates the lock and sleeps.
const SPINS: u32 = 64;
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
    hash: AtomicU32,
    waiters: Mutex<VecDeque<&'static Thread>>,
}

/// A monitor's time with one object, in one word, so that a thread can join it only while it lasts:
///
/// ```text
/// | serial number: 40 | users: 24 |
/// ```
#[derive(Clone, Copy)]
struct Tenancy(u64);

impl Tenancy {
    const USERS: u64 = (1 << 24) - 1;

    fn users(self) -> u64 {
        self.0 & Tenancy::USERS
    }

    fn is_same_as(self, other: Tenancy) -> bool {
        self.with_users(0).0 == other.with_users(0).0
    }

    fn with_users(self, users: u64) -> Tenancy {
        Tenancy(self.0 & !Tenancy::USERS | users)
    }

    /// The last user to leave ends it.
    fn after_leaving(self) -> Tenancy {
        debug_assert!(self.users() > 0);
        Tenancy(if self.users() == 1 { (self.0 | Tenancy::USERS).wrapping_add(1) } else { self.0 - 1 })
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
pub(super) struct Spares(RefCell<Vec<u32>>);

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
    /// Unless the thread is a user, the monitor may since have gone to another object. Its tenancy tells.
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
        if tenancy.users() == 0 {
            // The last user is about to restore the mark word.
            std::thread::yield_now();
        } else if object.mark_word().load(Acquire) == mark {
            return State::Inflated { monitor, tenancy };
        }
    }
}

/// Makes the thread one more user of the object's monitor, which it is given if it has none.
fn join(thread: &Thread, object: Ref) -> &'static Monitor {
    loop {
        match state_of(object) {
            State::Inflated { monitor, tenancy } => {
                if monitor.tenancy.compare_exchange(tenancy.0, tenancy.0 + 1, AcqRel, Relaxed).is_ok() {
                    return monitor;
                }
            }
            State::Plain { mark } => {
                let is_locked = mark & TAG_MASK == THIN;
                if let Some(monitor) = inflate(thread, object, mark, 1 + u64::from(is_locked)) {
                    if !is_locked {
                        monitor.release();
                    }
                    return monitor;
                }
            }
        }
    }
}

/// Gives the object a monitor that says what `mark` says, unless the mark word has changed. If the object was unlocked,
/// the thread now holds its lock.
fn inflate(thread: &Thread, object: Ref, mark: u32, users: u64) -> Option<&'static Monitor> {
    let index = thread.spare_monitors.take();
    let monitor = monitor_at(index);
    debug_assert!(monitor.lock.is_locked() && monitor.waiters.lock().is_empty());
    let is_thin = mark & TAG_MASK == THIN;
    monitor.hash.store(if is_thin { 0 } else { mark >> TAG_BITS }, Relaxed);
    monitor.owner.store(if is_thin { mark >> OWNER_SHIFT } else { thread.id() }, Release);
    monitor.reentries.store(if is_thin { (mark & REENTRIES) >> TAG_BITS } else { 0 }, Relaxed);
    monitor.tenancy.store(monitor.tenancy().with_users(users).0, Release);
    if object.mark_word().compare_exchange(mark, index << TAG_BITS | INFLATED, AcqRel, Relaxed).is_ok() {
        return Some(monitor);
    }
    monitor.tenancy.store(monitor.tenancy().with_users(1).after_leaving().0, Release);
    thread.spare_monitors.put_back(index);
    None
}

/// Takes the monitor from an object whose last user has left, and has the monitor's lock.
fn deflate(thread: &Thread, object: Ref, monitor: &Monitor) {
    let index = object.mark_word().load(Relaxed) >> TAG_BITS;
    debug_assert!(std::ptr::eq(monitor_at(index), monitor));
    object.mark_word().store(monitor.hash.load(Relaxed) << TAG_BITS, Release);
    thread.spare_monitors.put_back(index);
}

/// Ends a use of the object's monitor by a thread that does not have its lock for that use.
fn leave(thread: &Thread, object: Ref, monitor: &Monitor) {
    let before = monitor.tenancy.fetch_update(AcqRel, Acquire, |bits| Some(Tenancy(bits).after_leaving().0));
    if before.is_ok_and(|bits| Tenancy(bits).users() == 1) {
        monitor.lock.lock();
        deflate(thread, object, monitor);
    }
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
    for _ in 0..SPINS {
        let mark = object.mark_word().load(Relaxed);
        let locked = match mark & TAG_MASK {
            UNLOCKED if mark == 0 => thin(thread),
            UNLOCKED if inflate(thread, *object, mark, 1).is_some() => return,
            THIN if mark & !REENTRIES != thin(thread) => {
                std::hint::spin_loop();
                continue;
            }
            THIN if mark & REENTRIES != REENTRIES => mark + ONE_REENTRY,
            _ => break,
        };
        if object.mark_word().compare_exchange(mark, locked, Acquire, Relaxed).is_ok() {
            return;
        }
    }
    match held_monitor(thread, *object) {
        Some(monitor) => monitor.reentries.store(monitor.reentries.load(Relaxed) + 1, Relaxed),
        None => join(thread, *object).acquire(thread, object, 0),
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
    } else if monitor.end_tenancy_if_alone() {
        deflate(thread, object, monitor);
    } else {
        monitor.release();
        leave(thread, object, monitor);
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
            State::Plain { mark } => _ = inflate(thread, object, mark, 1),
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
            hash: AtomicU32::new(0),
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
        (owner != 0 && self.tenancy().is_same_as(tenancy)).then_some(owner)
    }

    /// For a user. Tells whether it was the only one.
    #[inline]
    fn end_tenancy_if_alone(&self) -> bool {
        let tenancy = self.tenancy();
        tenancy.users() == 1
            && self.tenancy.compare_exchange(tenancy.0, tenancy.after_leaving().0, AcqRel, Relaxed).is_ok()
    }

    /// For a user that does not hold the lock.
    #[inline]
    fn acquire(&self, thread: &'static Thread, object: Handle, reentries: u32) {
        if !self.lock.try_lock() {
            self.contend(thread, object);
        }
        self.owner.store(thread.id(), Relaxed);
        self.reentries.store(reentries, Relaxed);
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
        // SAFETY: the caller is the owner. This lock cares not which thread took it.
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
    monitor.acquire(thread, object, reentries);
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
    let mark = object.mark_word().load(Acquire);
    if mark != 0 && mark & TAG_MASK == UNLOCKED {
        return (mark >> TAG_BITS) as i32;
    }
    if mark == 0 {
        let fresh = next_hash(thread);
        return match object.mark_word().compare_exchange(0, fresh << TAG_BITS, AcqRel, Relaxed) {
            Ok(_) => fresh as i32,
            Err(_) => identity_hash(thread, object),
        };
    }
    let monitor = join(thread, object);
    _ = monitor.hash.fetch_update(Relaxed, Relaxed, |known| (known == 0).then(|| next_hash(thread)));
    let hash = monitor.hash.load(Relaxed);
    leave(thread, object, monitor);
    hash as i32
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
