//! How several threads share the work of a long trace. Each follows references on its own, and gives half of what it
//! has left to one that has run out.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};

use super::object::Ref;
use crate::platform::resources;

/// More would only wait for memory.
const MAX_WORKERS: usize = 8;
/// Long arrays are scanned this many bytes at a time, which keeps the work list short.
pub(super) const SLICE_SIZE: usize = 2 << 10;

pub(super) static WORKERS: LazyLock<usize> = LazyLock::new(|| resources::processors().min(MAX_WORKERS));

/// What is alive, and has references that have not been followed yet.
#[derive(Default)]
pub(super) struct Work {
    pub objects: Vec<Ref>,
    /// Parts of long arrays.
    pub slices: Vec<(Ref, Range<usize>)>,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.slices.is_empty()
    }

    /// A linked list never is.
    pub fn is_worth_sharing(&self) -> bool {
        self.objects.len() >= 8 || self.slices.iter().any(|(_, window)| window.len() >= 2 * SLICE_SIZE)
    }

    /// Takes every other object, since in a tree the oldest lead to the most, and half of each slice.
    fn split(&mut self) -> Work {
        let mut is_given = false;
        let objects = self.objects.extract_if(.., |_| {
            is_given = !is_given;
            is_given
        });
        let mut given = Work { objects: objects.collect(), slices: Vec::with_capacity(self.slices.len()) };
        for (array, window) in &mut self.slices {
            let middle = window.start.midpoint(window.end);
            given.slices.push((*array, middle..window.end));
            window.end = middle;
        }
        given
    }
}

/// The work that the threads of one trace have yet to take.
#[derive(Default)]
pub(super) struct Crew {
    pool: Mutex<Pool>,
    has_changed: Condvar,
    /// Whether a worker is waiting. Busy ones read this without the lock.
    is_hungry: AtomicBool,
}

#[derive(Default)]
struct Pool {
    spare: Vec<Work>,
    /// How many workers hold some work.
    busy: usize,
    waiting: usize,
}

impl Crew {
    pub fn new(work: Work) -> Crew {
        Crew { pool: Mutex::new(Pool { spare: vec![work], ..Pool::default() }), ..Crew::default() }
    }

    /// Has `finish` do one piece of work after another, until no worker has any.
    pub fn join(&self, mut finish: impl FnMut(Work)) {
        let mut pool = self.pool.lock();
        while pool.busy > 0 || !pool.spare.is_empty() {
            if let Some(work) = pool.spare.pop() {
                pool.busy += 1;
                parking_lot::MutexGuard::unlocked(&mut pool, || finish(work));
                pool.busy -= 1;
            } else {
                pool.waiting += 1;
                self.is_hungry.store(true, Relaxed);
                self.has_changed.wait(&mut pool);
                pool.waiting -= 1;
            }
        }
        self.has_changed.notify_all();
    }

    /// Gives some of `work` away if a worker has none.
    pub fn share(&self, work: &mut Work) {
        if self.is_hungry.load(Relaxed) && work.is_worth_sharing() {
            let half = work.split();
            let mut pool = self.pool.lock();
            pool.spare.push(half);
            self.is_hungry.store(pool.waiting > pool.spare.len(), Relaxed);
            self.has_changed.notify_one();
        }
    }
}
