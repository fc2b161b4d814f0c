//! Threads that use the heap, and how they stop for one another.
//!
//! A thread is *running*, and must poll; or *blocked*, with its hands off the heap. It
//! announces each change and then reads its poll word, while a stopper sets the poll word and then reads the state, so
//! that one of the two always sees the other. No lock is taken unless a stop is on.

use std::mem::offset_of;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::locals::Locals;

const RUNNING: u8 = 0;
const BLOCKED: u8 = 1;
/// Blocked only by a stop. The stopper itself makes the thread run again, so that a series of stops cannot starve it.
const WAITING: u8 = 2;

/// Held for the length of a stop, and to attach a thread.
static TURN: Mutex<()> = Mutex::new(());
/// The attached threads. The lock also guards their poll words and stack limits, and both conditions.
static ATTACHED: Mutex<Vec<&'static Mutator>> = Mutex::new(Vec::new());
static STOPPED: Condvar = Condvar::new();
static RESUMED: Condvar = Condvar::new();

pub(super) fn attached() -> MutexGuard<'static, Vec<&'static Mutator>> {
    ATTACHED.lock()
}

/// The heap's part of a thread. Unless noted, only that thread calls its methods.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Mutator {
    pub(super) top: AtomicUsize,
    pub(super) end: AtomicUsize,
    /// What method entries compare with: the real limit, or `usize::MAX` during a stop.
    tested_stack_limit: AtomicUsize,
    poll: AtomicU32,
    state: AtomicU8,
    is_stopper: AtomicBool,
    pub(super) may_use_reserve: AtomicBool,
    stack_limit: AtomicUsize,
    pub(super) locals: Locals,
    /// The bytes allocated, counting all of the current buffer.
    pub(super) handed_out: AtomicU64,
    pub(super) next_buffer_size: AtomicUsize,
}

/// Runs a closure when dropped, so that a panic leaves no thread in the wrong state.
pub(super) struct Finally<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Finally<F> {
    #[inline]
    fn drop(&mut self) {
        self.0();
    }
}

impl Mutator {
    /// Where the next object goes, as a `usize`.
    pub const TOP_OFFSET: usize = offset_of!(Mutator, top);
    /// The end of the allocation buffer, as a `usize`.
    pub const END_OFFSET: usize = offset_of!(Mutator, end);
    /// The `usize` that a method entry compares the stack pointer with.
    pub const STACK_LIMIT_OFFSET: usize = offset_of!(Mutator, tested_stack_limit);
    /// The `u32` that is not zero when the thread should call [`Mutator::safepoint`].
    pub const POLL_OFFSET: usize = offset_of!(Mutator, poll);

    /// One that is not attached yet.
    pub fn new() -> Mutator {
        Mutator::default()
    }

    /// Lets the current thread use the heap. It is then running.
    pub fn attach(&'static self) {
        let _turn = TURN.lock();
        self.state.store(RUNNING, SeqCst);
        attached().push(self);
    }

    /// Ends the thread's use of the heap.
    pub fn detach(&self) {
        let _turn = self.blocking(|| TURN.lock());
        super::lock_heap().retire_buffer(self);
        attached().retain(|&other| !ptr::eq(other, self));
    }

    /// The stack limit last set, whether or not a stop is on.
    #[inline]
    pub fn stack_limit(&self) -> usize {
        self.stack_limit.load(Relaxed)
    }

    /// Sets the stack pointer below which a method entry overflows.
    pub fn set_stack_limit(&self, limit: usize) {
        let _attached = attached();
        self.stack_limit.store(limit, Relaxed);
        self.request_stop(self.is_stop_requested());
    }

    fn request_stop(&self, stop: bool) {
        self.poll.store(u32::from(stop), SeqCst);
        self.tested_stack_limit.store(if stop { usize::MAX } else { self.stack_limit() }, SeqCst);
    }

    /// Whether [`Mutator::poll`] would stop.
    #[inline(always)]
    pub fn is_stop_requested(&self) -> bool {
        self.poll.load(SeqCst) != 0
    }

    /// Stops here if another thread has asked for it.
    #[inline(always)]
    pub fn poll(&self) {
        if self.is_stop_requested() {
            self.safepoint();
        }
    }

    /// The slow path of [`Mutator::poll`].
    #[cold]
    pub fn safepoint(&self) {
        let mut attached = attached();
        if self.is_stop_requested() {
            self.state.store(WAITING, SeqCst);
            STOPPED.notify_one();
            RESUMED.wait_while(&mut attached, |_| self.state.load(SeqCst) == WAITING);
        }
    }

    #[inline]
    fn block(&self) {
        self.state.store(BLOCKED, SeqCst);
        if self.is_stop_requested() {
            let _attached = attached();
            STOPPED.notify_one();
        }
    }

    #[inline]
    fn unblock(&self) {
        self.state.store(RUNNING, SeqCst);
        if self.is_stop_requested() {
            self.safepoint();
        }
    }

    /// Runs `f`, which may take long, without holding up a collection. It may touch only objects that its callers pin,
    /// and none of their references.
    #[inline]
    pub fn blocking<R>(&self, f: impl FnOnce() -> R) -> R {
        if self.state.load(Relaxed) != RUNNING {
            return f();
        }
        self.block();
        let _unblock = Finally(|| self.unblock());
        f()
    }

    /// Runs `f` with the use of the heap, from within [`Mutator::blocking`].
    #[inline]
    pub fn running<R>(&self, f: impl FnOnce() -> R) -> R {
        let _block = (self.state.load(Relaxed) != RUNNING).then(|| {
            self.unblock();
            Finally(|| self.block())
        });
        f()
    }

    /// Blocks a thread that C has started, until [`Mutator::return_from_c`].
    pub fn leave_to_c(&self) {
        self.block();
    }

    /// Ends [`Mutator::leave_to_c`].
    pub fn return_from_c(&self) {
        self.unblock();
    }

    /// Runs `f` while every other thread is stopped. It may allocate, and may stop the world again.
    pub fn stop_the_world<R>(&self, f: impl FnOnce() -> R) -> R {
        if self.is_stopper.load(Relaxed) {
            return f();
        }
        let turn = TURN.try_lock().unwrap_or_else(|| self.blocking(|| TURN.lock()));
        self.stop_others(turn, f)
    }

    /// Like [`Mutator::stop_the_world`], but if another thread is first, only waits for that one to finish.
    pub(super) fn try_stop_the_world<R>(&self, f: impl FnOnce() -> R) -> Option<R> {
        if self.is_stopper.load(Relaxed) {
            return Some(f());
        }
        let Some(turn) = TURN.try_lock() else {
            self.blocking(|| drop(TURN.lock()));
            return None;
        };
        Some(self.stop_others(turn, f))
    }

    fn stop_others<R>(&self, _turn: MutexGuard<()>, f: impl FnOnce() -> R) -> R {
        let is_other = |other: &&&Mutator| !ptr::eq(**other, self);
        let mut threads = attached();
        for other in threads.iter().filter(is_other) {
            other.request_stop(true);
        }
        for index in 0..threads.len() {
            let thread = threads[index];
            STOPPED.wait_while(&mut threads, |_| is_other(&&thread) && thread.state.load(SeqCst) == RUNNING);
        }
        drop(threads);
        self.is_stopper.store(true, Relaxed);
        let _resume = Finally(|| {
            self.is_stopper.store(false, Relaxed);
            for other in attached().iter().filter(is_other) {
                other.request_stop(false);
                if other.state.load(SeqCst) == WAITING {
                    other.state.store(RUNNING, SeqCst);
                }
            }
            RESUMED.notify_all();
        });
        f()
    }

    /// The unused part of the allocation buffer. Any thread may ask.
    #[inline(always)]
    pub(super) fn buffer(&self) -> Range<usize> {
        self.top.load(Relaxed)..self.end.load(Relaxed)
    }
}
