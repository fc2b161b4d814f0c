//! A thread's `JNIEnv`, and the references that C holds.

pub mod table;

use std::cell::{Cell, RefCell};
use std::ptr;

use super::env::table::Table;
use crate::heap::{Handle, Local, Ref, Root, WeakRoot};
use crate::platform::foreign::Returned;
use crate::runtime::{Result, Thread, monitor};

/// What a `JNIEnv*` points to.
#[repr(C)]
pub struct Env {
    functions: &'static Table,
    /// The objects of the local references that C has been given.
    locals: RefCell<Vec<Local>>,
    /// How many of those belong to callers of the native method that is running.
    floor: Cell<usize>,
    /// The same count for each `PushLocalFrame`.
    frames: RefCell<Vec<usize>>,
    /// An entry for each `MonitorEnter` that has not had its `MonitorExit`.
    locked: RefCell<Vec<Root>>,
}

thread_local! {
    /// It has no destructor, since C may call in from destructors of its own.
    static ENV: std::mem::ManuallyDrop<Env> = std::mem::ManuallyDrop::new(Env {
        functions: Table::get(),
        locals: RefCell::default(),
        floor: Cell::default(),
        frames: RefCell::default(),
        locked: RefCell::default(),
    });
}

impl Env {
    /// The calling thread's, which stays at its address for as long as that lives.
    pub fn current() -> *const Env {
        ENV.with(|env| ptr::from_ref(&**env))
    }

    /// Runs a native method, and releases its local references. One that it returns is good until the next safepoint.
    pub fn call_out<R>(thread: &Thread, native: impl FnOnce(*const Env) -> R) -> R {
        ENV.with(|env| {
            let (floor, frames) = (env.floor.replace(env.locals.borrow().len()), env.frames.take());
            let result = thread.blocking(|| native(&**env));
            env.locals.borrow_mut().truncate(env.floor.replace(floor));
            env.frames.replace(frames);
            result
        })
    }

    /// Runs a function for C, which gets 0 if it throws. An exception that was pending before waits meanwhile.
    #[inline(never)]
    pub fn call_in(function: &mut dyn FnMut(&'static Thread) -> Result<u64>) -> Returned {
        Env::with_heap(|thread| {
            let earlier = thread.check_pending().err().map(|thrown| thread.catch(thrown));
            let result = function(thread);
            if earlier.is_some() && result.is_ok() {
                let _still_pending = thread.throw_object(earlier.as_deref().copied());
            }
            result.unwrap_or(0)
        })
    }

    /// Runs a function for C with the use of the heap, and leaves any exception as it is.
    pub fn with_heap(function: impl FnOnce(&'static Thread) -> u64) -> Returned {
        let Some(thread) = Thread::current() else {
            fatal("a JNI function was called from a thread that is not attached")
        };
        Returned::new(thread.mutator().running(|| {
            // Another thread may always collect while C runs.
            thread.mutator().collect_if_stressed();
            function(thread)
        }))
    }

    /// Makes a local reference, which lasts until the native method that is running returns.
    pub fn add_local(object: Local) -> JObject {
        let reference = JObject(object.address() as u64);
        ENV.with(|env| env.locals.borrow_mut().push(object));
        reference
    }

    /// Ends one local reference to an object early, if the running method has made one.
    pub fn release_local(object: Ref) {
        ENV.with(|env| {
            let (mut locals, floor) = (env.locals.borrow_mut(), env.floor.get());
            if let Some(index) = locals.iter().skip(floor).rposition(|local| **local == object) {
                locals.remove(floor + index);
            }
        });
    }

    /// `MonitorEnter`.
    pub fn lock(thread: &'static Thread, object: Handle) {
        monitor::enter(thread, object);
        ENV.with(|env| env.locked.borrow_mut().push(Root::new(Some(*object))));
    }

    /// `MonitorExit`.
    pub fn unlock(thread: &'static Thread, object: Ref) -> Result<()> {
        ENV.with(|env| {
            let mut locked = env.locked.borrow_mut();
            if let Some(index) = locked.iter().rposition(|root| root.get() == Some(object)) {
                locked.remove(index);
            }
        });
        monitor::exit(thread, object)
    }

    /// Releases the local references and the monitors that C still holds when its thread ends.
    pub fn release_all(thread: &'static Thread) {
        ENV.with(|env| env.locals.take());
        for object in ENV.with(|env| env.locked.take()).iter().filter_map(Root::get) {
            // Java code may have released it on C's behalf.
            if monitor::is_held_by(thread, object) {
                let _cannot_fail = monitor::exit(thread, object);
            }
        }
    }

    /// `PushLocalFrame`.
    pub fn push_frame() {
        ENV.with(|env| env.frames.borrow_mut().push(env.locals.borrow().len()));
    }

    /// `PopLocalFrame`.
    pub fn pop_frame() {
        ENV.with(|env| {
            if let Some(count) = env.frames.borrow_mut().pop() {
                env.locals.borrow_mut().truncate(count);
            }
        });
    }
}

/// Ends the process, as `FatalError` does.
pub fn fatal(message: &str) -> ! {
    eprintln!("FATAL ERROR in native method: {message}");
    std::process::abort()
}

/// A `jobject`. A local one is the address of an object that the thread keeps in place. The others are the address of a
/// boxed root, with their kind in the low bits.
#[derive(Clone, Copy)]
pub struct JObject(u64);

impl JObject {
    const KIND: u64 = 0b11;
    const LOCAL: u64 = 0;
    const GLOBAL: u64 = 1;
    const WEAK: u64 = 2;

    /// # Safety
    /// `word` is null or a `jobject` that has not been deleted, and stays so while this is in use.
    pub unsafe fn from_word(word: u64) -> JObject {
        JObject(word)
    }

    /// What C sees.
    pub fn word(self) -> u64 {
        self.0
    }

    /// A new global reference, or null for null.
    pub fn global(object: Option<Ref>) -> JObject {
        JObject(object.map_or(0, |_| Box::into_raw(Box::new(Root::new(object))) as u64 | JObject::GLOBAL))
    }

    /// A new weak global reference, or null for null.
    pub fn weak(object: Option<Ref>) -> JObject {
        JObject(object.map_or(0, |_| Box::into_raw(Box::new(WeakRoot::new(object))) as u64 | JObject::WEAK))
    }

    fn root<T>(self) -> *mut T {
        (self.0 & !JObject::KIND) as *mut T
    }

    /// Its object now.
    pub fn get(self) -> Option<Ref> {
        // SAFETY: the reference has not been deleted, so its box is there.
        unsafe {
            match self.0 & JObject::KIND {
                JObject::LOCAL => Ref::from_address(self.0 as usize),
                JObject::GLOBAL => (*self.root::<Root>()).get(),
                _ => (*self.root::<WeakRoot>()).get(),
            }
        }
    }

    /// As a `jobjectRefType`.
    pub fn kind(self) -> i32 {
        if self.0 == 0 { 0 } else { (self.0 & JObject::KIND) as i32 + 1 }
    }

    /// Ends a reference of any kind.
    pub fn delete(self) {
        // SAFETY: as in `get`, and C uses the reference no more.
        unsafe {
            match (self.0 & JObject::KIND, self.get()) {
                (JObject::LOCAL, None) => {}
                (JObject::LOCAL, Some(object)) => Env::release_local(object),
                (JObject::GLOBAL, _) => drop(Box::from_raw(self.root::<Root>())),
                _ => drop(Box::from_raw(self.root::<WeakRoot>())),
            }
        }
    }
}
