//! Reading and writing fields and array elements, by taking the steps that their [`Storage`] asks for.

use std::cell::Cell;
use std::sync::atomic::{Ordering, fence};

use smallvec::SmallVec;

use super::leaves::{blank_box, contents, copy_leaves, load_leaves, load_scalar, store_leaves, store_scalar};
use crate::heap::{Handle, Local, Ref};
use crate::layout::{Converter, Form, Kind, Leaf, Place, Scalar, Storage, ValueLayout};
use crate::runtime::{Field, FromSlot, Result, Slot, Slots, Thread, Thrown};

/// A field, or the element of an array. It is reached through a `base`: the address of the object, or of the element.
#[derive(Debug)]
pub struct Variable {
    /// What its leaves stand for.
    pub storage: Storage,
    /// Where they are.
    pub place: Place,
    /// Whether a store must be seen before any later load.
    pub is_volatile: bool,
    /// `None` for an element.
    pub field: Option<&'static Field>,
}

/// Most values have no more leaves than this.
const INLINE_LEAVES: usize = 8;

/// A copy of the leaves that a variable has held, or is to hold. It is filled where it stands, since moving
/// it costs more than filling it.
#[derive(Default)]
pub struct Stored {
    slots: SmallVec<[Cell<u64>; INLINE_LEAVES]>,
    references: SmallVec<[Local; 2]>,
}

impl Stored {
    /// One for each leaf of the place. The references among them are good for as long as this lives.
    pub fn slots(&self) -> &Slots {
        &self.slots
    }
}

impl Variable {
    /// The one leaf, if it is an ordinary primitive or reference.
    pub fn plain(&self) -> Option<Leaf> {
        self.storage.value().is_none().then(|| self.place[0])
    }

    /// The kind of the one slot that code which knows nothing of values reads or writes.
    pub fn boxed_kind(&self) -> Kind {
        self.plain().map_or(Kind::Ref, |leaf| leaf.scalar.kind())
    }

    /// Reads into slots of the form `wanted`, boxing or unboxing where that is not the variable's own.
    ///
    /// # Safety
    /// `base` must be that of such a variable in an object that stays in place, and `wanted` must have its type.
    pub unsafe fn load(&self, thread: &'static Thread, base: usize, wanted: Form, slots: &Slots) -> Result<()> {
        let stored = Run::Memory { base, leaves: &self.place };
        self.storage.decode(&mut self.steps(thread), stored, wanted)?.copy_to_slots(slots);
        fence(Ordering::Acquire);
        Ok(())
    }

    /// Writes slots of the form `given`, boxing or unboxing where that is not the variable's own.
    ///
    /// # Safety
    /// As for [`Variable::load`], and the references in `slots` must stay in place.
    pub unsafe fn store(&self, thread: &'static Thread, base: usize, given: Form, slots: &Slots) -> Result<()> {
        let mut steps = self.steps(thread);
        let leaves = self.storage.encode(&mut steps, Run::Slots(slots), given)?;
        fence(Ordering::Release);
        // SAFETY: the caller's promise, and `encode` yields the leaves of the place.
        unsafe { leaves.copy_to_memory(base, &self.place) };
        if self.is_volatile {
            fence(Ordering::SeqCst);
        }
        Ok(())
    }

    /// Reads one slot, boxing a value. A reference is good until the next safepoint.
    ///
    /// # Safety
    /// As for [`Variable::load`].
    pub unsafe fn get(&self, thread: &'static Thread, base: usize) -> Result<u64> {
        let slot = [0.into()];
        // SAFETY: the caller's promise.
        unsafe { self.load(thread, base, self.storage.boxed_form(), &slot) }?;
        Ok(slot[0].get())
    }

    /// Writes one slot, unboxing a value.
    ///
    /// # Safety
    /// As for [`Variable::store`].
    pub unsafe fn set(&self, thread: &'static Thread, base: usize, slot: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.store(thread, base, self.storage.boxed_form(), &[slot.into()]) }
    }

    /// The first half of a read: loads the leaves. It reaches no safepoint, so a lock may be held meanwhile.
    ///
    /// # Safety
    /// As for [`Variable::load`].
    #[inline(always)]
    pub unsafe fn peek(&self, thread: &'static Thread, base: usize, into: &mut Stored) {
        self.keep(thread, Run::Memory { base, leaves: &self.place }, into);
        fence(Ordering::Acquire);
    }

    /// The second half of a read of a value: a new box of it.
    ///
    /// # Safety
    /// The leaves must be this variable's.
    #[inline(always)]
    pub unsafe fn decode(&self, thread: &'static Thread, stored: &Stored) -> Result<Local> {
        assert!(self.storage.value().is_some());
        let mut steps = self.steps(thread);
        let boxed = self.storage.decode(&mut steps, Run::Slots(stored.slots()), Form::REF)?;
        Ok(thread.hold(thread.non_null(boxed.reference())?))
    }

    /// The first half of a write of a value: the leaves that stand for a box. It throws for null or another class.
    #[inline(always)]
    pub fn encode(&self, thread: &'static Thread, offered: Option<Handle>, into: &mut Stored) -> Result<()> {
        assert!(self.storage.value().is_some());
        let (mut steps, offered) = (self.steps(thread), Run::Reference(offered.map(|offered| *offered)));
        let leaves = self.storage.encode(&mut steps, offered, Form::REF)?;
        self.keep(thread, leaves, into);
        Ok(())
    }

    #[inline(always)]
    fn keep(&self, thread: &'static Thread, leaves: Run, Stored { slots, references }: &mut Stored) {
        assert!(slots.is_empty(), "it is filled once");
        for _ in &self.place {
            slots.push(Cell::new(0));
        }
        leaves.copy_to_slots(slots);
        for (leaf, slot) in self.place.iter().zip(slots.iter()) {
            if leaf.scalar == Scalar::Ref {
                // SAFETY: the leaf is a reference, and no safepoint has passed since it was read.
                let object = unsafe { Option::<Ref>::from_slot(slot.get()) };
                references.extend(object.map(|object| thread.hold(object)));
            }
        }
    }

    #[inline(always)]
    fn steps(&self, thread: &'static Thread) -> Steps<'_> {
        Steps { thread, variable: self, unpacked: None }
    }
}

/// Where slots can be copied from. Leaves stay where they are until their target exists, since making that may collect.
///
/// Only this file makes one, and it vouches that what the run points at is there and has the form that it is used in.
#[derive(Clone, Copy)]
enum Run<'a> {
    /// In an object that stays in place.
    Memory { base: usize, leaves: &'a [Leaf] },
    /// With references that stay in place.
    Slots(&'a Slots),
    /// It is good until the next safepoint, and no step reaches one before it has used or held its operand.
    Reference(Option<Ref>),
    /// The default value.
    Zeros,
}

impl Run<'_> {
    #[inline(always)]
    fn reference(self) -> Option<Ref> {
        // SAFETY: a `Storage` asks for the reference only of a run that is one.
        unsafe {
            match self {
                Run::Memory { base, leaves } => {
                    Option::from_slot(load_scalar(base + leaves[0].offset as usize, Scalar::Ref))
                }
                Run::Slots(slots) => Option::from_slot(slots[0].get()),
                Run::Reference(object) => object,
                Run::Zeros => None,
            }
        }
    }

    #[inline(always)]
    fn copy_to_slots(self, target: &Slots) {
        match self {
            // SAFETY: the leaves are there.
            Run::Memory { base, leaves } => unsafe { load_leaves(base, leaves, target) },
            Run::Slots(slots) => {
                for (to, from) in target.iter().zip(slots) {
                    to.set(from.get());
                }
            }
            Run::Reference(object) => target[0].set(object.slot()),
            Run::Zeros => {
                for slot in target {
                    slot.set(0);
                }
            }
        }
    }

    /// # Safety
    /// The target must be leaves of the run's form, in an object that stays in place.
    #[inline(always)]
    unsafe fn copy_to_memory(self, to: usize, target: &[Leaf]) {
        // SAFETY: the caller's promise, and the run's own leaves are there.
        unsafe {
            match self {
                Run::Memory { base, leaves } => copy_leaves(base, leaves, to, target),
                Run::Slots(slots) => store_leaves(to, target, slots),
                Run::Reference(object) => store_scalar(to + target[0].offset as usize, Scalar::Ref, object.slot()),
                Run::Zeros => {
                    for leaf in target {
                        store_scalar(to + leaf.offset as usize, leaf.scalar, 0);
                    }
                }
            }
        }
    }
}

/// Takes the steps of one access at once.
struct Steps<'a> {
    thread: &'static Thread,
    variable: &'a Variable,
    /// The box that a run points into.
    unpacked: Option<Local>,
}

impl<'a> Steps<'a> {
    #[inline(always)]
    fn unpack(&mut self, value: &'static ValueLayout, object: Ref) -> Result<Run<'a>> {
        let base = contents(self.thread, Some(object), value)?;
        self.unpacked = Some(self.thread.hold(object));
        Ok(Run::Memory { base, leaves: &value.leaves })
    }
}

impl<'a> Converter for Steps<'a> {
    type Run = Run<'a>;
    type Error = Thrown;

    #[inline(always)]
    fn pack(&mut self, value: &'static ValueLayout, leaves: Run<'a>) -> Result<Run<'a>> {
        let object = blank_box(self.thread, value)?;
        let base = contents(self.thread, Some(*object), value)?;
        // SAFETY: a box has the leaves of its value.
        unsafe { leaves.copy_to_memory(base, &value.leaves) };
        Ok(Run::Reference(Some(*object)))
    }

    #[inline(always)]
    fn unpack_held(&mut self, value: &'static ValueLayout, reference: Run<'a>) -> Result<Run<'a>> {
        let Some(object) = reference.reference() else { return Ok(Run::Zeros) };
        fence(Ordering::Acquire);
        self.unpack(value, object)
    }

    #[inline(always)]
    fn unpack_offered(&mut self, value: &'static ValueLayout, reference: Run<'a>) -> Result<Run<'a>> {
        let object = reference.reference().ok_or_else(|| self.thread.refuse_null_in(value, self.variable.field))?;
        self.thread.check_complete(object)?;
        self.unpack(value, object)
    }
}
