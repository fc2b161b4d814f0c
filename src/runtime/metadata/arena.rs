//! The memory of metadata. This is the only file that makes it, and the only one that frees it.
//!
//! A class loader has an [`Arena`] for its classes and all that is made for them, and a hidden class that is not defined
//! as strong has one to itself. The JDK's three loaders share one that is permanent.
//!
//! Metadata is handed out as `&'static`, which stands for "as long as its arena lives". That holds because **whatever
//! points into an arena keeps it alive, or is purged before it is freed**:
//!
//! | who points | what it does |
//! |---|---|
//! | an instance or an array | Its class word leads the collector to the arena's [`Owner`]. |
//! | a `Class`, a `ClassLoader` or a `MemberName` | It is [bound](Arena::bind) to the arena. |
//! | a stack trace or a reflected member | It refers to the `Class`. |
//! | a frame | The collector asks each thread what it runs. |
//! | compiled code | It keeps the arena alive while it is compiled or runs, and else dies with it. |
//! | another arena | It [depends on](Arena::depend_on) this one. Loading a class by name sees to that. |
//! | a Rust local | It came from one of the above that is still in use, or else the function has a [`Keep`]. |
//! | a profile, a cache or a global table | `unload` purges it. |
//!
//! So metadata never has a `Root`, which would keep its own loader alive. It asks its arena to [hold](Arena::hold) objects.

use std::sync::LazyLock;
use std::{fmt, mem, ptr};

use bumpalo::Bump;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::classfile::NameStore;
use crate::heap::{Keep, Owner, Ref};
use crate::platform::memory::LowBlock;
use crate::runtime::linking::adapter::Derived;
use crate::runtime::shared::identity;
use crate::runtime::{Body, Class};

/// Metadata that is freed together.
pub struct Arena {
    owner: Owner,
    contents: Mutex<Contents>,
    pub(in crate::runtime) derived: Derived,
}

identity!(Arena);

#[derive(Default)]
struct Contents {
    /// It comes first, so that it is dropped while the memory is still there.
    destructors: Vec<Destructor>,
    memory: Bump,
    low_memory: Vec<LowBlock>,
    names: FxHashSet<&'static str>,
    classes: Vec<&'static Class>,
    bodies: Vec<&'static Body>,
}

/// Drops a value in an arena's memory when it is itself dropped.
struct Destructor {
    value: *mut (),
    drop_value: unsafe fn(*mut ()),
}

// SAFETY: it is made only for values that are `Send`.
unsafe impl Send for Destructor {}

impl Destructor {
    /// # Safety
    /// The value must be valid until the result is dropped, and not be used afterwards.
    unsafe fn of<T: Send>(value: *mut T) -> Destructor {
        /// # Safety
        /// `value` is the one that was given to `of`.
        unsafe fn drop_value<T>(value: *mut ()) {
            // SAFETY: the caller's promise.
            unsafe { value.cast::<T>().drop_in_place() };
        }
        Destructor { value: value.cast(), drop_value: drop_value::<T> }
    }
}

impl Drop for Destructor {
    fn drop(&mut self) {
        // SAFETY: the promise of whoever made it.
        unsafe { (self.drop_value)(self.value) };
    }
}

/// The arenas that can be freed, and have not been. Each is a leaked box.
static MORTAL: Mutex<Vec<&'static Arena>> = Mutex::new(Vec::new());

impl Arena {
    fn with_owner(owner: Owner) -> Arena {
        Arena { owner, contents: Mutex::default(), derived: Derived::default() }
    }

    /// The one that is never freed.
    pub fn permanent() -> &'static Arena {
        static PERMANENT: LazyLock<Arena> = LazyLock::new(|| Arena::with_owner(Owner::PERMANENT));
        &PERMANENT
    }

    /// A new one, which lives until the [`Keep`] is dropped and then for as long as something else points into it.
    pub fn mortal() -> (&'static Arena, Keep) {
        let keep = Owner::strong();
        let arena = Box::leak(Box::new(Arena::with_owner(keep.owner().clone())));
        arena.owner.note_growth(size_of::<Arena>());
        MORTAL.lock().push(arena);
        (arena, keep)
    }

    /// What the collector knows it by.
    #[inline]
    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    /// Whether it is about to be freed. That is so only while `unload` purges.
    pub fn is_dead(&self) -> bool {
        self.owner.is_dead()
    }

    /// Makes it live until the result is dropped.
    pub fn keep(&self) -> Keep {
        self.owner.keep()
    }

    /// Lets this arena point into another.
    pub fn depend_on(&self, other: &Arena) {
        self.owner.depend_on(&other.owner);
    }

    /// Lets this arena point at an object, which then does not move.
    pub fn hold(&self, object: Ref) -> Ref {
        self.owner.hold(object);
        object
    }

    /// Lets a `Class`, a `ClassLoader` or a `MemberName` point into this arena.
    pub(in crate::runtime) fn bind(&self, object: Ref) {
        self.owner.bind(object);
    }

    /// Moves a value in, to be dropped when the arena is freed.
    pub fn alloc<T: Send + 'static>(&'static self, value: T) -> &'static T {
        let mut contents = self.contents.lock();
        let value = ptr::from_mut(contents.memory.alloc(value));
        // SAFETY: the memory does not move, and it goes after the destructors, when nothing points into the arena.
        unsafe {
            if mem::needs_drop::<T>() && !self.owner.is_permanent() {
                contents.destructors.push(Destructor::of(value));
            }
            &*value
        }
    }

    /// Moves a class file in. What is parsed from it takes about as much again.
    pub(in crate::runtime) fn alloc_bytes(&'static self, bytes: Vec<u8>) -> &'static [u8] {
        self.owner.note_growth(2 * bytes.len());
        self.alloc(bytes.into_boxed_slice())
    }

    /// Room below 2 GB for a class and its virtual table.
    pub(super) fn alloc_low(&self, size: usize) -> usize {
        let block = LowBlock::new(size);
        let address = block.address();
        self.owner.note_growth(size);
        self.contents.lock().low_memory.push(block);
        address
    }

    /// Takes over a class that has just been built.
    ///
    /// # Safety
    /// The class must be in memory from this arena's `alloc_low`, and be adopted once.
    pub(super) unsafe fn adopt_class(&self, class: *mut Class) -> &'static Class {
        let mut contents = self.contents.lock();
        // SAFETY: the memory goes after the destructors, when nothing points into the arena.
        let class = unsafe {
            if !self.owner.is_permanent() {
                contents.destructors.push(Destructor::of(class));
            }
            &*class
        };
        contents.classes.push(class);
        class
    }

    /// As [`Arena::alloc`], for a body, whose profiles must be found again.
    pub(super) fn alloc_body(&'static self, body: Body) -> &'static Body {
        self.owner.note_growth(body.approximate_bytes());
        let body = self.alloc(body);
        self.contents.lock().bodies.push(body);
        body
    }

    /// All classes in it, arrays and hidden ones included.
    pub(in crate::runtime) fn classes(&self) -> Vec<&'static Class> {
        self.contents.lock().classes.clone()
    }

    /// The bodies of all methods in it that have run.
    pub(in crate::runtime) fn bodies(&self) -> Vec<&'static Body> {
        self.contents.lock().bodies.clone()
    }

    /// The permanent one, and all others that have not been freed.
    pub(in crate::runtime) fn all() -> Vec<&'static Arena> {
        MORTAL.lock().iter().copied().chain([Arena::permanent()]).collect()
    }

    /// Frees those whose owners have died.
    ///
    /// # Safety
    /// Whatever pointed into them without keeping them alive must have been purged.
    pub(super) unsafe fn free_dead() {
        let dead = Vec::from_iter(MORTAL.lock().extract_if(.., |arena| arena.is_dead()));
        for arena in dead {
            // SAFETY: `mortal` leaked the box. No destructor reads other metadata, so their order does not matter.
            drop(unsafe { Box::from_raw(ptr::from_ref(arena).cast_mut()) });
        }
    }
}

impl NameStore for Arena {
    fn intern(&self, name: String) -> &str {
        let mut contents = self.contents.lock();
        if let Some(copy) = contents.names.get(name.as_str()) {
            return copy;
        }
        // SAFETY: the memory does not move, and lasts as long as the arena.
        let copy = unsafe { &*ptr::from_ref(contents.memory.alloc_str(&name)) };
        contents.names.insert(copy);
        copy
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Arena").field(&self.owner).finish()
    }
}
