//! Objects, allocation and the garbage collector. The heap knows layouts, not classes.
//!
//! The heap is one range of addresses below 32 GB, cut into *lines* of 256 bytes. A line is the unit of everything:
//! it has one state, one card for the write barrier, and one word of bits that say where objects start in it.
//!
//! ```text
//!   lines   | Old | Old | Free | Eden | Eden | Eden | Survivor | Old | Free | ...
//!   cards   |  0  |  1  |      |      |      |      |          |  0  |
//!   starts  |1..1.|..1..|      |      |      |      |1.1...1...|1....|
//! ```
//!
//! Threads allocate by bumping a pointer through runs of free lines, which become *eden*. A young collection finds what
//! is alive there from the roots and the dirty cards; objects become survivors, and old when they survive again. It
//! copies them, unless so many live that marking them in place is cheaper. A full collection marks old objects where
//! they are and frees the lines that hold none; if that leaves the heap fragmented, another pass empties the sparsest
//! parts. Large objects have lines of their own, and move only when everything slides together because the holes are in
//! the way. A trace that turns out long goes on with a thread on each core.
//!
//! Roots are exact, and the machine stack is never searched. So a bare [`Ref`] is good only until its thread's next
//! safepoint, and beyond that needs one of these:
//!
//! | holder | the object | for |
//! |---|---|---|
//! | [`Local`], or a [`Handle`] that borrows from it | stays in place | Rust code, until the variable's scope ends |
//! | what [`Hooks::thread_roots`] reports | stays in place | Java frames |
//! | [`Root`] | may move | records that outlive a call |
//! | [`WeakRoot`] | may move or die | tables |
//! | [`Owner`] | stays in place | classes and compiled code |
//! | [`pin_forever`] | stays in place | what lasts as long as the process |
//!
//! An object that stays in place costs only its own lines.

mod allocate;
mod cards;
mod collect;
mod compact;
mod copy;
mod crew;
mod elements;
mod free;
mod handles;
mod locals;
mod mutator;
mod object;
mod owner;
mod policy;
mod shape;
mod sizing;
mod slide;
mod space;
mod stress;
mod trace;
mod walk;

use std::io;
use std::ops::RangeInclusive;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

pub use self::cards::{CARD_SHIFT, card_table_base};
use self::collect::Heap;
pub use self::copy::{copy, copy_unchecked};
pub use self::elements::Elements;
pub use self::handles::{Root, WeakRoot, has_cleared_references, pin_forever, take_cleared_references};
pub use self::locals::{Handle, Local};
pub use self::mutator::Mutator;
pub use self::object::{
    CLASS_WORD_OFFSET, HEADER_SIZE, MARK_WORD_OFFSET, Primitive, REFERENCE_SHIFT, Ref, load_ref, store_ref,
};
pub use self::owner::{Keep, Owner};
pub use self::shape::{Extension, Shape, Strength};
pub use self::sizing::Sizing;
use self::space::Space;
use crate::platform::memory;

/// The least and the most that the heap's maximum size may be.
const MAX_BYTES_RANGE: RangeInclusive<usize> = SMALLEST_MB << 20..=LARGEST_GB << 30;
const SMALLEST_MB: usize = 2;
const LARGEST_GB: usize = 29;
/// With less, the class library and the first threads leave no room for the VM's own data.
const LEAST_ADDRESS_SPACE_MB: usize = 320;

/// How large the heap may be, and whether it tests itself.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `-Xmx`
    pub max_bytes: Option<usize>,
    /// `-Xms`: the heap may grow to this size without a full collection.
    pub initial_bytes: Option<usize>,
    /// For whichever of those two is not given.
    pub sizing: Sizing,
    /// A seed for the stress mode, which collects often, poisons freed memory and verifies the heap.
    pub stress: Option<u64>,
}

impl Config {
    /// Refuses a maximum that is out of range, or below the initial size.
    pub fn check(&self) -> Result<(), Error> {
        let initial_bytes = self.least_bytes();
        match self.max_bytes.unwrap_or(initial_bytes.max(*MAX_BYTES_RANGE.start())) {
            max_bytes if !MAX_BYTES_RANGE.contains(&max_bytes) => Err(Error::MaximumOutOfRange),
            max_bytes if initial_bytes > max_bytes => Err(Error::InitialAboveMaximum),
            _ => Ok(()),
        }
    }

    /// What the user has asked for outright, and so the maximum must allow.
    fn least_bytes(&self) -> usize {
        self.initial_bytes.unwrap_or(0).max(self.sizing.min_bytes)
    }
}

/// Is told of one owner after another.
pub type OwnerVisitor<'a> = &'a mut dyn FnMut(&Owner);

/// What the collector needs from the runtime.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// Reports the references that a stopped thread holds, apart from its [`Local`]s. They pin.
    pub thread_roots: fn(&Mutator, &mut dyn FnMut(Ref)),
    /// Reports the owners of the code that a stopped thread is running.
    pub thread_owners: fn(&Mutator, OwnerVisitor),
    /// Runs at the end of a pause in which owners have died, while the world is still stopped. It must not allocate.
    pub owners_died: fn(),
    /// Runs on the collecting thread once the world has resumed. It must not reach a safepoint.
    pub collected: fn(),
}

/// Why there is no heap.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the maximum heap size must be between {SMALLEST_MB} MB and {LARGEST_GB} GB")]
    MaximumOutOfRange,
    #[error("the initial heap size is larger than the maximum")]
    InitialAboveMaximum,
    #[error("cannot reserve address space for a heap of {} MB: {source}", bytes >> 20)]
    Reserve { bytes: usize, source: io::Error },
    #[error("`ulimit -v` allows {} MB of address space, and byval needs {LEAST_ADDRESS_SPACE_MB} MB", .0 >> 20)]
    AddressSpace(usize),
    #[error("this process already has a heap")]
    AlreadyInitialized,
}

/// A snapshot of the heap's counters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// The size of all objects ever allocated.
    pub allocated_bytes: u64,
    /// The number of pauses in which garbage was collected.
    pub collections: u64,
    pub used_bytes: usize,
    pub committed_bytes: usize,
    pub initial_bytes: usize,
    pub max_bytes: usize,
    pub collection_time: Duration,
}

static HEAP: OnceLock<Mutex<Heap>> = OnceLock::new();

/// The lock is never held across a safepoint, so a thread that has stopped the world always gets it.
fn lock_heap() -> MutexGuard<'static, Heap> {
    HEAP.get().expect("the heap is initialized before its first use").lock()
}

/// Creates the process's one heap.
pub fn initialize(config: Config, hooks: Hooks) -> Result<(), Error> {
    static INITIALIZING: Mutex<()> = Mutex::new(());
    let _alone = INITIALIZING.lock();
    if HEAP.get().is_some() {
        return Err(Error::AlreadyInitialized);
    }
    config.check()?;
    if memory::address_space_limit() < LEAST_ADDRESS_SPACE_MB << 20 {
        return Err(Error::AddressSpace(memory::address_space_limit()));
    }
    let max_bytes = config.max_bytes.unwrap_or_else(|| default_max_bytes(&config));
    let initial_bytes = config.initial_bytes.unwrap_or_else(|| config.sizing.initial_bytes().min(max_bytes));
    let space = Space::reserve(max_bytes).map_err(|source| Error::Reserve { bytes: max_bytes, source })?;
    let policy = policy::Policy::new(initial_bytes, max_bytes);
    HEAP.get_or_init(|| Mutex::new(Heap::new(space, policy, hooks, config.stress.map(stress::Stress::new))));
    Ok(())
}

fn default_max_bytes(config: &Config) -> usize {
    config.sizing.max_bytes().max(config.least_bytes()).clamp(*MAX_BYTES_RANGE.start(), *MAX_BYTES_RANGE.end())
}

/// Reads the counters.
pub fn statistics() -> Statistics {
    let heap = lock_heap();
    let unused = heap.held_buffer.len() + mutator::attached().iter().map(|m| m.buffer().len()).sum::<usize>();
    let max_bytes = heap.policy.max_bytes;
    let used_bytes = (heap.space.used_bytes() - unused).min(max_bytes);
    Statistics {
        allocated_bytes: heap.handed_out - unused as u64,
        collections: heap.collections,
        used_bytes,
        committed_bytes: heap.space.committed_bytes().max(heap.policy.initial_bytes).clamp(used_bytes, max_bytes),
        initial_bytes: heap.policy.initial_bytes,
        max_bytes,
        collection_time: heap.collection_time,
    }
}
