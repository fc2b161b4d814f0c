//! Monitors and identity hash codes, which share an object's mark word:
//!
//! ```text
//! | hash, or 0                    | 00 |    unlocked
//! | owner's id     | re-entries:8 | 01 |    locked by one thread, with no hash and no one waiting
//! | index of a `Monitor`          | 10 |    anything else
//! ```

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::lock_api::RawMutex as _;
use parking_lot::{Mutex, RawMutex};

use super::{Fault, Result, Status, Thread};
use crate::heap::{Ref, WeakRoot};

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

/// What does not fit in a mark word. An object keeps its monitor for life, and locking that takes one atomic step too.
struct Monitor {
    lock: RawMutex,
    /// The id of the thread that holds `lock`, or 0.
    owner: AtomicU32,
    reentries: AtomicU32,
    hash: AtomicU32,
    waiters: Mutex<VecDeque<&'static Thread>>,
}

/// Segment `n` holds the monitors from index `1 << n` on, so that the table grows without a lock for its readers.
static SEGMENTS: [OnceLock<Box<[Monitor]>>; INDEX_BITS] = [const { OnceLock::new() }; INDEX_BITS];

#[inline]
fn monitor_at(index: u32) -> &'static Monitor {
    let first = 1 << index.ilog2();
    let segment = SEGMENTS[index.ilog2() as usize].get_or_init(|| (0..first).map(|_| Monitor::new()).collect());
    &segment[(index - first) as usize]
}

/// Which monitors are in use.
struct Tenancy {
    /// The object of each monitor, from index 1 on.
    objects: Vec<WeakRoot>,
    vacant: Vec<u32>,
}

static TENANCY: Mutex<Tenancy> = Mutex::new(Tenancy { objects: Vec::new(), vacant: Vec::new() });

impl Tenancy {
    /// Before it grows, the table takes back the monitors of dead objects.
    fn vacancy(&mut self) -> u32 {
        if self.vacant.is_empty() {
            let dead = (1..).zip(&self.objects).filter(|(_, object)| object.get().is_none());
            self.vacant.extend(dead.map(|(index, _)| index));
            while self.vacant.len() * 4 <= self.objects.len() {
                self.objects.push(WeakRoot::new(None));
                self.vacant.push(self.objects.len() as u32);
            }
        }
        self.vacant.pop().expect("the table has just grown")
    }
}

#[inline]
fn thin(thread: &Thread) -> u32 {
    thread.id() << OWNER_SHIFT | THIN
}

/// The object's monitor.
#[inline]
fn monitor_of(object: Ref) -> &'static Monitor {
    let mark = object.mark_word().load(Acquire);
    monitor_at(if mark & TAG_MASK == INFLATED { mark } else { inflate(object) } >> TAG_BITS)
}

/// Gives the object a monitor, which takes over whatever its mark word said. Returns the new mark word.
#[cold]
fn inflate(object: Ref) -> u32 {
    let mut tenancy = TENANCY.lock();
    let index = tenancy.vacancy();
    let inflated = index << TAG_BITS | INFLATED;
    let take_over = |mark| {
        (mark & TAG_MASK != INFLATED).then(|| {
            monitor_at(index).reset(mark);
            inflated
        })
    };
    if let Err(already_inflated) = object.mark_word().fetch_update(AcqRel, Acquire, take_over) {
        tenancy.vacant.push(index);
        return already_inflated;
    }
    tenancy.objects[index as usize - 1].set(Some(object));
    inflated
}

#[inline]
pub fn enter(thread: &'static Thread, object: Ref) {
    let mark = object.mark_word();
    // An exchange costs as much when it fails, so look first.
    if mark.load(Relaxed) != 0 || mark.compare_exchange(0, thin(thread), Acquire, Relaxed).is_err() {
        enter_slowly(thread, object);
    }
}

fn enter_slowly(thread: &'static Thread, object: Ref) {
    for _ in 0..SPINS {
        let mark = object.mark_word().load(Relaxed);
        let locked = match mark & TAG_MASK {
            UNLOCKED if mark == 0 => thin(thread),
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
    let monitor = monitor_of(object);
    if monitor.is_held_by(thread) {
        monitor.reentries.store(monitor.reentries.load(Relaxed) + 1, Relaxed);
    } else {
        monitor.acquire(thread, object, 0);
    }
}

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
    match monitor.reentries.load(Relaxed) {
        0 => monitor.release(),
        reentries => monitor.reentries.store(reentries - 1, Relaxed),
    }
    Ok(())
}

#[inline]
fn owned_monitor(thread: &'static Thread, object: Ref) -> Result<&'static Monitor> {
    let monitor = Some(monitor_of(object)).filter(|monitor| monitor.is_held_by(thread));
    monitor.ok_or_else(|| thread.throw(Fault::IllegalMonitorState, "current thread is not owner"))
}

impl Monitor {
    fn new() -> Monitor {
        let [owner, reentries, hash] = Default::default();
        Monitor { lock: RawMutex::INIT, owner, reentries, hash, waiters: Mutex::default() }
    }

    /// Makes a vacant monitor say what a thin or unlocked mark word says.
    fn reset(&self, mark: u32) {
        if self.lock.is_locked() {
            self.release();
        }
        let is_thin = mark & TAG_MASK == THIN;
        self.hash.store(if is_thin { 0 } else { mark >> TAG_BITS }, Relaxed);
        if is_thin {
            self.lock.lock();
            self.owner.store(mark >> OWNER_SHIFT, Relaxed);
            self.reentries.store((mark & REENTRIES) >> TAG_BITS, Relaxed);
        }
    }

    #[inline]
    fn is_held_by(&self, thread: &Thread) -> bool {
        self.owner.load(Relaxed) == thread.id()
    }

    #[inline]
    fn acquire(&self, thread: &'static Thread, object: Ref, reentries: u32) {
        if !self.lock.try_lock() {
            self.contend(thread, object);
        }
        self.owner.store(thread.id(), Relaxed);
        self.reentries.store(reentries, Relaxed);
    }

    #[cold]
    fn contend(&self, thread: &'static Thread, object: Ref) {
        thread.awaited_monitor.set(Some(object));
        thread.times_blocked.set(thread.times_blocked.get() + 1);
        thread.set_status(Status::Blocked);
        thread.blocking(|| self.lock.lock());
        thread.set_status(Status::Runnable);
        thread.awaited_monitor.set(None);
        // Were the object to die meanwhile, its monitor could go to another.
        std::hint::black_box(object);
    }

    #[inline]
    fn release(&self) {
        self.owner.store(0, Relaxed);
        // SAFETY: the caller is the owner, or has the monitor to itself. This lock cares not which thread took it.
        unsafe { self.lock.unlock() };
    }
}

/// Runs `action` with an object's lock held.
pub fn synchronized<T>(thread: &'static Thread, object: Ref, action: impl FnOnce() -> Result<T>) -> Result<T> {
    enter(thread, object);
    let result = action();
    exit(thread, object).and(result)
}

pub fn is_held_by(thread: &Thread, object: Ref) -> bool {
    owner_id(object) == Some(thread.id())
}

/// The id of the thread that holds an object's lock.
pub fn owner_id(object: Ref) -> Option<u32> {
    let mark = object.mark_word().load(Acquire);
    match mark & TAG_MASK {
        INFLATED => Some(monitor_of(object).owner.load(Relaxed)).filter(|&id| id != 0),
        THIN => Some(mark >> OWNER_SHIFT),
        _ => None,
    }
}

/// `Object.wait`.
pub fn wait(thread: &'static Thread, object: Ref, timeout: Option<Duration>) -> Result<()> {
    let monitor = owned_monitor(thread, object)?;
    thread.check_interrupt(None)?;
    thread.is_notified.store(false, Relaxed);
    monitor.waiters.lock().push_back(thread);
    let reentries = monitor.reentries.load(Relaxed);
    monitor.release();
    let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
    thread.awaited_monitor.set(Some(object));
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
    let hash = &monitor_of(object).hash;
    _ = hash.fetch_update(Relaxed, Relaxed, |known| (known == 0).then(|| next_hash(thread)));
    hash.load(Relaxed) as i32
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
