//! Unloading: once the collector has found arenas dead, all that points into them weakly is purged, and they are freed.
//!
//! A new table or cache that mentions classes of other arenas needs a line here. See `arena` for the whole rule.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::runtime::loading::{constraints, mirror};
use crate::runtime::{Arena, Loader, journal, vm};

static UNLOADED: AtomicUsize = AtomicUsize::new(0);

impl Loader {
    /// How many of the classes that all loaders have defined are gone.
    pub fn unloaded_count() -> usize {
        UNLOADED.load(Relaxed)
    }
}

/// The world is stopped.
pub(in crate::runtime) fn unload_dead() {
    // Code may have died with an object, and not with a class.
    if let Some(compiler) = vm().compiler() {
        compiler.forget_unloaded();
    }
    let (dead, living): (Vec<&Arena>, Vec<&Arena>) = Arena::all().into_iter().partition(|arena| arena.is_dead());
    if dead.is_empty() {
        return;
    }
    vm().library.forget_unloaded();
    constraints::forget_unloaded();
    mirror::forget_unloaded();
    if let Some(journal) = journal::current() {
        journal.forget_unloaded();
    }
    for arena in living {
        for class in arena.classes() {
            class.forget_unloaded_lookups();
        }
        for body in arena.bodies() {
            body.forget_unloaded_classes();
        }
    }
    let defined = dead.into_iter().flat_map(Arena::classes).filter(|class| class.file().is_some());
    UNLOADED.fetch_add(defined.count(), Relaxed);
    // SAFETY: those were all that point into an arena without keeping it alive.
    unsafe { Arena::free_dead() };
}
