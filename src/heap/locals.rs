//! How Rust code holds an object across a safepoint.
//!
//! The collector never looks at the machine stack. A [`Local`] enters an object in its thread's table, which keeps it
//! alive and in place until the variable goes out of scope. A [`Handle`] borrows from whatever does that: a `Local`, or
//! a slot of a Java frame. Since neither object moves, both are read without a detour through the table.
//!
//! ```text
//!   Local --.                       entries   | object | link | object | link | ...
//!           +--> the object                                 '--------------^
//!   Handle -'                       vacant -----------------^
//! ```

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::{Mutator, Ref};

const ENTRIES_PER_CHUNK: usize = 32;
/// Marks an entry that holds the address of the next vacant one, or of none, instead of an object.
const VACANT: usize = 1;

/// A thread's table. Only that thread writes to it.
#[derive(Debug, Default)]
pub(super) struct Locals {
    /// The address of the first vacant entry, or 0.
    vacant: AtomicUsize,
    chunks: Mutex<Vec<Box<[AtomicUsize]>>>,
}

impl Locals {
    /// Adds a chunk of vacant entries, and returns the address of the first.
    #[cold]
    fn grow(&self) -> usize {
        let chunk: Box<[AtomicUsize]> = (0..ENTRIES_PER_CHUNK).map(|_| AtomicUsize::default()).collect();
        let mut next = 0;
        for entry in &chunk {
            entry.store(next | VACANT, Relaxed);
            next = entry.as_ptr() as usize;
        }
        self.chunks.lock().push(chunk);
        next
    }

    /// The thread must be stopped, or the current one.
    pub(super) fn visit(&self, visit: &mut dyn FnMut(Ref)) {
        for entry in self.chunks.lock().iter().flatten() {
            let word = entry.load(Relaxed);
            if word & VACANT == 0 {
                // SAFETY: `hold` put an object here, which every collection since has pinned.
                visit(unsafe { Ref::at(word) });
            }
        }
    }
}

impl Mutator {
    /// Keeps an object alive and in place for as long as the result lives.
    #[inline]
    pub fn hold(&'static self, object: Ref) -> Local {
        let locals = &self.locals;
        let address = match locals.vacant.load(Relaxed) {
            0 => locals.grow(),
            address => address,
        };
        // SAFETY: the list links only entries of the table's chunks, which are never freed, as the mutator is not.
        let entry = unsafe { &*(address as *const AtomicUsize) };
        debug_assert!(entry.load(Relaxed) & VACANT != 0);
        locals.vacant.store(entry.load(Relaxed) & !VACANT, Relaxed);
        entry.store(object.address(), Relaxed);
        Local { object, entry, locals, stays_on_its_thread: PhantomData }
    }
}

/// An object that stays alive and in place until this is dropped.
pub struct Local {
    object: Ref,
    entry: &'static AtomicUsize,
    locals: &'static Locals,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Local {
    /// Lends the object to a function that may reach a safepoint.
    #[inline(always)]
    pub fn handle(&self) -> Handle<'_> {
        Handle { object: self.object, holder: PhantomData }
    }
}

impl Drop for Local {
    #[inline]
    fn drop(&mut self) {
        self.entry.store(self.locals.vacant.load(Relaxed) | VACANT, Relaxed);
        self.locals.vacant.store(self.entry.as_ptr() as usize, Relaxed);
    }
}

impl Deref for Local {
    type Target = Ref;

    #[inline(always)]
    fn deref(&self) -> &Ref {
        &self.object
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Local").field(&self.object).finish()
    }
}

/// An object that something else keeps alive and in place for `'a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle<'a> {
    object: Ref,
    holder: PhantomData<&'a ()>,
}

impl<'a> Handle<'a> {
    /// # Safety
    /// A root must pin the object at every safepoint during `'a`.
    #[inline(always)]
    pub unsafe fn pinned(object: Ref) -> Handle<'a> {
        Handle { object, holder: PhantomData }
    }
}

impl Deref for Handle<'_> {
    type Target = Ref;

    #[inline(always)]
    fn deref(&self) -> &Ref {
        &self.object
    }
}

impl From<Handle<'_>> for Ref {
    #[inline(always)]
    fn from(handle: Handle<'_>) -> Ref {
        handle.object
    }
}

impl From<&Local> for Ref {
    #[inline(always)]
    fn from(local: &Local) -> Ref {
        local.object
    }
}
