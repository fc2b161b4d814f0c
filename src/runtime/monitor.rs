//! Monitors and identity hash codes, which share an object's mark word:
//!
//! ```text
//! | hash, or 0                    | 00 |    unlocked
//! | owner's id     | re-entries:8 | 01 |    locked by one thread, with no hash and no one waiting
//! | index of a `Monitor`          | 10 |    anything else
//! ```

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, RwLock};

use super::shared::leak;
use super::{Fault, Result, Status, Thread, Thrown};
use crate::heap::{Ref, WeakRoot};

pub const TAG_BITS: u32 = 2;
pub const TAG_MASK: u32 = 0b11;
const UNLOCKED: u32 = 0b00;
pub const THIN: u32 = 0b01;
const INFLATED: u32 = 0b10;
const ONE_REENTRY: u32 = 1 << TAG_BITS;
const REENTRIES: u32 = 0xff << TAG_BITS;
pub const OWNER_SHIFT: u32 = 10;
/// Tries before a contender inflates the lock and sleeps.
const SPINS: u32 = 64;

#[derive(Default)]
struct State {
    /// A thread's id, or 0.
    owner: u32,
    reentries: u32,
    hash: u32,
    waiters: VecDeque<&'static Thread>,
}

#[derive(Default)]
struct Monitor {
    state: Mutex<State>,
    released: Condvar,
}

struct Table {
    monitors: Vec<(&'static Monitor, Option<WeakRoot>)>,
    free: Vec<usize>,
}

static TABLE: RwLock<Table> = RwLock::new(Table { monitors: Vec::new(), free: Vec::new() });

impl Table {
    /// Before it grows, the table takes back the monitors of dead objects.
    fn vacancy(&mut self) -> usize {
        if self.free.is_empty() {
            let is_dead = |&index: &usize| self.monitors[index].1.as_ref().and_then(WeakRoot::get).is_none();
            self.free = (0..self.monitors.len()).filter(is_dead).collect();
            while self.free.len() * 2 <= self.monitors.len() {
                self.free.push(self.monitors.len());
                self.monitors.push((leak(Monitor::default()), None));
            }
        }
        self.free.pop().expect("the table has just grown")
    }
}

fn thin(thread: &Thread) -> u32 {
    thread.id() << OWNER_SHIFT | THIN
}

/// The object's monitor, which takes over whatever its mark word said.
fn inflate(object: Ref) -> &'static Monitor {
    loop {
        let mark = object.mark_word().load(Acquire);
        let state = match mark & TAG_MASK {
            INFLATED => return TABLE.read().monitors[(mark >> TAG_BITS) as usize].0,
            THIN => State { owner: mark >> OWNER_SHIFT, reentries: (mark & REENTRIES) >> TAG_BITS, ..State::default() },
            _ => State { hash: mark >> TAG_BITS, ..State::default() },
        };
        let mut table = TABLE.write();
        let index = table.vacancy();
        *table.monitors[index].0.state.lock() = state;
        match object.mark_word().compare_exchange(mark, (index as u32) << TAG_BITS | INFLATED, AcqRel, Relaxed) {
            Ok(_) => table.monitors[index].1 = Some(WeakRoot::new(Some(object))),
            Err(_) => table.free.push(index),
        }
    }
}

#[inline]
pub fn enter(thread: &'static Thread, object: Ref) {
    if object.mark_word().compare_exchange(0, thin(thread), Acquire, Relaxed).is_err() {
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
    thread.awaited_monitor.set(Some(object));
    inflate(object).acquire(thread, 0);
    thread.awaited_monitor.set(None);
    std::hint::black_box(object);
}

#[inline]
pub fn exit(thread: &'static Thread, object: Ref) -> Result<()> {
    match object.mark_word().compare_exchange(thin(thread), 0, Release, Relaxed) {
        Ok(_) => Ok(()),
        Err(mark) => exit_slowly(thread, object, mark),
    }
}

fn exit_slowly(thread: &'static Thread, object: Ref, mark: u32) -> Result<()> {
    if mark & !REENTRIES == thin(thread)
        && object.mark_word().compare_exchange(mark, mark - ONE_REENTRY, Release, Relaxed).is_ok()
    {
        return Ok(());
    }
    with_owned(thread, object, |monitor, state| match state.reentries {
        0 => monitor.release(state),
        _ => state.reentries -= 1,
    })
}

fn not_owner(thread: &'static Thread) -> Thrown {
    thread.throw(Fault::IllegalMonitorState, "current thread is not owner")
}

fn with_owned<R>(
    thread: &'static Thread,
    object: Ref,
    action: impl FnOnce(&'static Monitor, &mut State) -> R,
) -> Result<R> {
    let monitor = inflate(object);
    let mut state = monitor.state.lock();
    let result = (state.owner == thread.id()).then(|| action(monitor, &mut state));
    drop(state);
    result.ok_or_else(|| not_owner(thread))
}

impl Monitor {
    fn acquire(&self, thread: &'static Thread, reentries: u32) {
        let try_take = |state: &mut State| {
            match state.owner {
                0 => (state.owner, state.reentries) = (thread.id(), reentries),
                owner if owner == thread.id() => state.reentries += 1,
                _ => return false,
            }
            true
        };
        if !try_take(&mut self.state.lock()) {
            thread.set_status(Status::Blocked);
            thread.blocking(|| self.released.wait_while(&mut self.state.lock(), |state| !try_take(state)));
            thread.set_status(Status::Runnable);
        }
    }

    fn release(&self, state: &mut State) {
        state.owner = 0;
        self.released.notify_one();
    }
}

pub fn is_held_by(thread: &Thread, object: Ref) -> bool {
    let mark = object.mark_word().load(Acquire);
    match mark & TAG_MASK {
        INFLATED => inflate(object).state.lock().owner == thread.id(),
        _ => mark & !REENTRIES == thin(thread),
    }
}

/// `Object.wait`.
pub fn wait(thread: &'static Thread, object: Ref, timeout: Option<Duration>) -> Result<()> {
    with_owned(thread, object, |_, _| ())?;
    thread.check_interrupt(None)?;
    let (monitor, reentries) = with_owned(thread, object, |monitor, state| {
        thread.is_notified.store(false, Relaxed);
        state.waiters.push_back(thread);
        monitor.release(state);
        (monitor, state.reentries)
    })?;
    let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
    thread.awaited_monitor.set(Some(object));
    thread.wait_until(status, timeout, || thread.is_notified.load(Acquire) || thread.is_interrupted());
    monitor.acquire(thread, reentries);
    thread.awaited_monitor.set(None);
    with_owned(thread, object, |_, state| state.waiters.retain(|&waiter| waiter != thread))?;
    // A notification must not be lost to an interrupt, which stays pending instead.
    if thread.is_notified.load(Acquire) { Ok(()) } else { thread.check_interrupt(None) }
}

/// `Object.notify` for a `count` of 1, and `notifyAll` for `usize::MAX`.
pub fn notify(thread: &'static Thread, object: Ref, count: usize) -> Result<()> {
    if object.mark_word().load(Acquire) & !REENTRIES == thin(thread) {
        return Ok(());
    }
    with_owned(thread, object, |_, state| {
        for waiter in state.waiters.drain(..count.min(state.waiters.len())) {
            waiter.is_notified.store(true, Release);
            waiter.wake();
        }
    })
}

#[inline]
pub fn identity_hash(thread: &Thread, object: Ref) -> i32 {
    let mark = object.mark_word().load(Acquire);
    if mark != 0 && mark & TAG_MASK == UNLOCKED {
        return (mark >> TAG_BITS) as i32;
    }
    let fresh = next_hash(thread);
    if mark == 0 {
        return match object.mark_word().compare_exchange(0, fresh << TAG_BITS, AcqRel, Relaxed) {
            Ok(_) => fresh as i32,
            Err(_) => identity_hash(thread, object),
        };
    }
    let mut state = inflate(object).state.lock();
    if state.hash == 0 {
        state.hash = fresh;
    }
    state.hash as i32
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
