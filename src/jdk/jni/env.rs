//! A thread's `JNIEnv`, and the references that C holds.

use std::cell::{Cell, RefCell};
use std::ptr;

use super::functions;
use crate::heap::{Ref, Root, WeakRoot};
use crate::platform::foreign::Returned;
use crate::runtime::{Result, Slot, Thread, monitor};

#[repr(C)]
pub struct Env {
    functions: *const usize,
    /// How many of the thread's kept objects belong to callers of the native method that is running.
    floor: Cell<usize>,
    /// The same count for each `PushLocalFrame`.
    frames: RefCell<Vec<usize>>,
    /// An entry for each `MonitorEnter` that has not had its `MonitorExit`.
    locked: RefCell<Vec<Root>>,
}

thread_local! {
    /// It has no destructor, since C may call in from destructors of its own.
    static ENV: std::mem::ManuallyDrop<Env> = std::mem::ManuallyDrop::new(Env {
        functions: functions::table().as_ptr(),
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

    /// Runs a native method. The interpreter releases its local references when it returns.
    pub fn call_out<R>(thread: &Thread, native: impl FnOnce(*const Env) -> R) -> R {
        ENV.with(|env| {
            let (floor, frames) = (env.floor.replace(thread.kept_count()), env.frames.take());
            let result = thread.blocking(|| native(&**env));
            env.floor.set(floor);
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
                let _still_pending = thread.throw_object(earlier);
            }
            result.unwrap_or(0)
        })
    }

    pub fn with_heap(function: impl FnOnce(&'static Thread) -> u64) -> Returned {
        let Some(thread) = Thread::current() else {
            fatal("a JNI function was called from a thread that is not attached")
        };
        Returned::new(thread.mutator().running(|| function(thread)))
    }

    pub fn release_local(thread: &Thread, object: Ref) {
        thread.release_one(ENV.with(|env| env.floor.get()), object);
    }

    pub fn lock(thread: &'static Thread, object: Ref) {
        monitor::enter(thread, object);
        ENV.with(|env| env.locked.borrow_mut().push(Root::new(Some(object))));
    }

    pub fn unlock(thread: &'static Thread, object: Ref) -> Result<()> {
        ENV.with(|env| {
            let mut locked = env.locked.borrow_mut();
            if let Some(index) = locked.iter().rposition(|root| root.get() == Some(object)) {
                locked.remove(index);
            }
        });
        monitor::exit(thread, object)
    }

    /// Releases the monitors that C still holds when its thread ends.
    pub fn unlock_all(thread: &'static Thread) {
        for object in ENV.with(|env| env.locked.take()).iter().filter_map(Root::get) {
            // Java code may have released it on C's behalf.
            if monitor::is_held_by(thread, object) {
                let _cannot_fail = monitor::exit(thread, object);
            }
        }
    }

    pub fn push_frame(thread: &Thread) {
        ENV.with(|env| env.frames.borrow_mut().push(thread.kept_count()));
    }

    pub fn pop_frame(thread: &Thread) {
        if let Some(count) = ENV.with(|env| env.frames.borrow_mut().pop()) {
            thread.release_kept(count);
        }
    }
}

pub fn fatal(message: &str) -> ! {
    eprintln!("FATAL ERROR in native method: {message}");
    std::process::abort()
}

/// A `jobject`. A local one is the address of an object that the thread keeps in place. The others are the address of a
/// boxed root, with their kind in the low bits.
#[derive(Clone, Copy)]
pub struct Handle(u64);

impl Handle {
    const KIND: u64 = 0b11;
    const LOCAL: u64 = 0;
    const GLOBAL: u64 = 1;
    const WEAK: u64 = 2;

    /// # Safety
    /// `word` is null or a handle that has not been deleted, and stays so while this is in use.
    pub unsafe fn from_word(word: u64) -> Handle {
        Handle(word)
    }

    pub fn word(self) -> u64 {
        self.0
    }

    pub fn local(thread: &Thread, object: Option<Ref>) -> Handle {
        Handle(object.map(|object| thread.keep(object)).slot())
    }

    pub fn global(object: Option<Ref>) -> Handle {
        Handle(object.map_or(0, |_| Box::into_raw(Box::new(Root::new(object))) as u64 | Handle::GLOBAL))
    }

    pub fn weak(object: Option<Ref>) -> Handle {
        Handle(object.map_or(0, |_| Box::into_raw(Box::new(WeakRoot::new(object))) as u64 | Handle::WEAK))
    }

    fn root<T>(self) -> *mut T {
        (self.0 & !Handle::KIND) as *mut T
    }

    pub fn get(self) -> Option<Ref> {
        // SAFETY: the handle has not been deleted, so its box is there.
        unsafe {
            match self.0 & Handle::KIND {
                Handle::LOCAL => Slot::from_slot(self.0),
                Handle::GLOBAL => (*self.root::<Root>()).get(),
                _ => (*self.root::<WeakRoot>()).get(),
            }
        }
    }

    /// As a `jobjectRefType`.
    pub fn kind(self) -> i32 {
        if self.0 == 0 { 0 } else { (self.0 & Handle::KIND) as i32 + 1 }
    }

    pub fn delete(self, thread: &Thread) {
        // SAFETY: as in `get`, and C uses the handle no more.
        unsafe {
            match (self.0 & Handle::KIND, self.get()) {
                (Handle::LOCAL, None) => {}
                (Handle::LOCAL, Some(object)) => Env::release_local(thread, object),
                (Handle::GLOBAL, _) => drop(Box::from_raw(self.root::<Root>())),
                _ => drop(Box::from_raw(self.root::<WeakRoot>())),
            }
        }
    }
}
