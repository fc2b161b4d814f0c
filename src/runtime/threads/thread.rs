//! A thread that runs Java code: its roots, its stacks, and how it waits.

use std::cell::{Cell, RefCell};
use std::io;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::monitor::Spares;
use super::raw_access::RawAccess;
use crate::heap::{Local, Mutator, Ref};
use crate::platform::stack;
use crate::runtime::objects::incomplete::Reading;
use crate::runtime::shared::{identity, leak};
use crate::runtime::{KnownField, Loader, Result, Slots, Stack, vm};

/// The stack that Java code may use unless `-Xss` says otherwise.
const DEFAULT_STACK_BYTES: usize = 2 << 20;
/// Machine stack beyond that, for the VM and for C code, which do not test the limit.
const NATIVE_HEADROOM: usize = 384 << 10;
/// The part of the headroom in which a `StackOverflowError` is built.
const OVERFLOW_RESERVE: usize = 128 << 10;

/// The values of `Thread.FieldHolder.threadStatus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Terminated = 0x002,
    Runnable = 0x005,
    Sleeping = 0x0e1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

/// Records are reused and never freed, so another thread may always wake one.
#[repr(C)]
pub struct Thread {
    mutator: Mutator,
    pub(super) pending: Cell<Option<Ref>>,
    /// Never 0, and unique among the threads that are attached.
    id: u32,
    /// The `java.lang.Thread`.
    pub object: Cell<Option<Ref>>,
    pub scoped_value_cache: Cell<Option<Ref>>,
    /// The object whose monitor the thread is blocked on or waits on. The waiting code has a handle to it.
    pub awaited_monitor: Cell<Option<Ref>>,
    /// How often it has found a monitor taken, and how often it has waited, slept or parked.
    pub times_blocked: Cell<i64>,
    pub times_waited: Cell<i64>,
    pub stack: Stack,

    pub(in crate::runtime) defining: RefCell<Vec<(&'static Loader, &'static str)>>,
    pub(super) nested_throws: Cell<u32>,
    pub(super) is_out_of_memory: Cell<bool>,
    pub(super) hash_state: Cell<u32>,
    pub(super) spare_monitors: Spares,
    pub(in crate::runtime) reading: RefCell<Reading>,
    pub(super) raw_access: RawAccess,

    /// `LockSupport`'s permit.
    pub permit: AtomicBool,
    pub(super) is_notified: AtomicBool,
    is_woken: Mutex<bool>,
    woken: Condvar,

    /// Arguments and results of machine code that find no register. No safepoint lies between a store and its load.
    overflow: [Cell<u64>; Thread::OVERFLOW_WORDS],
}

// SAFETY: the cells are written only by the thread itself, and read by others only while it is stopped.
unsafe impl Sync for Thread {}

identity!(Thread);

struct Registry {
    attached: Vec<&'static Thread>,
    spare: Vec<&'static Thread>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { attached: Vec::new(), spare: Vec::new() });

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

static HOLDER: KnownField = KnownField::new("java/lang/Thread", "holder");
static INTERRUPTED: KnownField = KnownField::new("java/lang/Thread", "interrupted");
static STATUS: KnownField = KnownField::new("java/lang/Thread$FieldHolder", "threadStatus");

impl Thread {
    /// The size of the overflow area.
    pub const OVERFLOW_WORDS: usize = 512;
    /// Where the pending exception is, as an address.
    pub const PENDING_OFFSET: usize = offset_of!(Thread, pending);
    /// Where the id is, as a `u32`.
    pub const ID_OFFSET: usize = offset_of!(Thread, id);
    /// Where the `java.lang.Thread` is, as an address.
    pub const OBJECT_OFFSET: usize = offset_of!(Thread, object);
    /// Where the overflow area starts.
    pub const OVERFLOW_OFFSET: usize = offset_of!(Thread, overflow);

    /// The size for an operating-system thread whose Java code may use `requested` bytes.
    pub fn machine_stack_bytes(requested: Option<usize>) -> usize {
        requested.unwrap_or(DEFAULT_STACK_BYTES).saturating_add(NATIVE_HEADROOM + OVERFLOW_RESERVE)
    }

    /// Lets the calling operating-system thread run Java code. It must stop at safepoints from now on.
    pub fn attach() -> io::Result<&'static Thread> {
        let bounds = stack::bounds();
        let mut registry = REGISTRY.lock();
        let thread = match registry.spare.pop() {
            Some(thread) => thread,
            None => leak(Thread::new(registry.attached.len() as u32 + 1)),
        };
        registry.attached.push(thread);
        drop(registry);
        let usable = bounds.len().saturating_sub(NATIVE_HEADROOM).max(bounds.len() / 2);
        if let Err(error) = thread.stack.allocate(usable.min(1 << 30).max(vm().options.stack_bytes.unwrap_or(0))) {
            thread.unregister();
            return Err(error);
        }
        thread.mutator.attach();
        thread.mutator.set_stack_limit(bounds.end - usable);
        CURRENT.set(Some(thread));
        Ok(thread)
    }

    fn new(id: u32) -> Thread {
        Thread {
            mutator: Mutator::new(),
            pending: Cell::default(),
            id,
            object: Cell::default(),
            scoped_value_cache: Cell::default(),
            awaited_monitor: Cell::default(),
            times_blocked: Cell::default(),
            times_waited: Cell::default(),
            stack: Stack::default(),
            defining: RefCell::default(),
            nested_throws: Cell::default(),
            is_out_of_memory: Cell::default(),
            hash_state: Cell::new(id.wrapping_mul(0x9e37_79b9) | 1),
            spare_monitors: Spares::default(),
            reading: RefCell::default(),
            raw_access: RawAccess::default(),
            permit: AtomicBool::default(),
            is_notified: AtomicBool::default(),
            is_woken: Mutex::default(),
            woken: Condvar::new(),
            overflow: [const { Cell::new(0) }; Thread::OVERFLOW_WORDS],
        }
    }

    /// Ends the calling thread's part in the VM, and frees its Java stack.
    ///
    /// # Safety
    /// Neither this record nor anything that was got from it may be used again: another thread will have it.
    pub unsafe fn detach(&'static self) {
        for root in self.own_roots() {
            root.set(None);
        }
        self.times_blocked.take();
        self.times_waited.take();
        self.permit.store(false, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { self.stack.free() };
        self.mutator.detach();
        CURRENT.set(None);
        self.unregister();
    }

    fn unregister(&'static self) {
        let mut registry = REGISTRY.lock();
        registry.attached.retain(|&other| other != self);
        registry.spare.push(self);
    }

    /// The calling thread's record, if it is attached.
    pub fn current() -> Option<&'static Thread> {
        CURRENT.get()
    }

    /// Another thread's cells may be read only inside `stop_the_world`.
    pub fn all() -> Vec<&'static Thread> {
        REGISTRY.lock().attached.clone()
    }

    /// The heap's part of it.
    #[inline]
    pub fn mutator(&self) -> &Mutator {
        &self.mutator
    }

    /// Never 0, and unique among the threads that are attached.
    #[inline]
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Arguments and results of machine code that find no register.
    #[inline]
    pub fn overflow(&self) -> &Slots {
        &self.overflow
    }

    /// Runs something that may take long and does not touch the heap, letting collections go on meanwhile.
    #[inline]
    pub fn blocking<R>(&self, action: impl FnOnce() -> R) -> R {
        self.mutator.blocking(action)
    }

    pub(in crate::runtime) fn of(mutator: &Mutator) -> &Thread {
        // SAFETY: every mutator of a running VM is the first field of a thread.
        unsafe { &*std::ptr::from_ref(mutator).cast::<Thread>() }
    }

    fn own_roots(&self) -> [&Cell<Option<Ref>>; 3] {
        [&self.pending, &self.object, &self.scoped_value_cache]
    }

    pub(in crate::runtime) fn visit_roots(mutator: &Mutator, visit: &mut dyn FnMut(Ref)) {
        let thread = Thread::of(mutator);
        for object in thread.own_roots().into_iter().filter_map(Cell::get) {
            visit(object);
        }
        thread.stack.visit_references(visit);
    }

    /// Keeps an object alive and in place for as long as the result lives.
    #[inline]
    pub fn hold(&'static self, object: Ref) -> Local {
        self.mutator.hold(object)
    }

    /// For Rust code that may recurse as deeply as Java code tells it to.
    #[inline]
    pub fn check_stack(&'static self) -> Result<()> {
        if stack::stack_pointer() < self.mutator.stack_limit() { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    /// Runs `action` with a little more of both stacks, unless that is in use already.
    pub(super) fn with_stack_reserve<R>(&self, action: impl FnOnce() -> R) -> Option<R> {
        self.stack.with_reserve(|| {
            let limit = self.mutator.stack_limit();
            self.mutator.set_stack_limit(limit.min(stack::stack_pointer()) - OVERFLOW_RESERVE / 2);
            let result = action();
            self.mutator.set_stack_limit(limit);
            result
        })
    }

    /// Sets what `Thread.getState` goes by.
    pub fn set_status(&self, status: Status) {
        if let Some(holder) = self.object.get().and_then(|object| HOLDER.get::<Option<Ref>>(object)) {
            STATUS.set(holder, status as i32);
        }
    }

    /// Reads the flag, and leaves it set.
    pub fn is_interrupted(&self) -> bool {
        self.object.get().is_some_and(|object| INTERRUPTED.get(object))
    }

    /// Clears the interrupt and throws for it, if there is one.
    pub fn check_interrupt(&'static self, message: Option<&str>) -> Result<()> {
        let Some(object) = self.object.get().filter(|_| self.is_interrupted()) else { return Ok(()) };
        INTERRUPTED.set(object, false);
        Err(self.throw_named(crate::runtime::Fault::Interrupted.class_name(), message))
    }

    /// Sleeps until `is_done` or the timeout, and returns what `is_done` said last. Whoever makes it true calls `wake`.
    pub fn wait_until(&self, status: Status, timeout: Option<Duration>, mut is_done: impl FnMut() -> bool) -> bool {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.set_status(status);
        let mut done = is_done();
        self.times_waited.set(self.times_waited.get() + i64::from(!done));
        while !done && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            self.blocking(|| {
                let mut is_woken = self.is_woken.lock();
                match deadline {
                    _ if *is_woken => {}
                    Some(deadline) => drop(self.woken.wait_until(&mut is_woken, deadline)),
                    None => self.woken.wait(&mut is_woken),
                }
                *is_woken = false;
            });
            done = is_done();
        }
        self.set_status(Status::Runnable);
        done
    }

    /// Has [`Thread::wait_until`] ask its question again.
    pub fn wake(&self) {
        *self.is_woken.lock() = true;
        self.woken.notify_one();
    }
}
