//! Reading and writing fields and array elements, and converting between values and boxes on the way.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering, Ordering::Relaxed, fence};

use super::{Class, Field, FromSlot, HasClass, Result, Slot, Slots, Thread};
use crate::code::OnNull;
use crate::heap::{self, Local, Ref};
use crate::layout::{Form, HEADER_SIZE, Kind, Leaf, Place, Scalar, ValueLayout};

/// # Safety
/// `address` must be that of a leaf of this type, in an object that stays in place.
#[inline(always)]
pub unsafe fn load_scalar(address: usize, scalar: Scalar) -> u64 {
    // SAFETY: the caller's promise; leaves are aligned, and atomic access keeps Java's races defined.
    unsafe {
        match scalar {
            Scalar::Boolean => AtomicU8::from_ptr(address as _).load(Relaxed).into(),
            Scalar::Byte => AtomicU8::from_ptr(address as _).load(Relaxed) as i8 as u64,
            Scalar::Char => AtomicU16::from_ptr(address as _).load(Relaxed).into(),
            Scalar::Short => AtomicU16::from_ptr(address as _).load(Relaxed) as i16 as u64,
            Scalar::Int => AtomicU32::from_ptr(address as _).load(Relaxed) as i32 as u64,
            Scalar::Float => AtomicU32::from_ptr(address as _).load(Relaxed).into(),
            Scalar::Long | Scalar::Double => AtomicU64::from_ptr(address as _).load(Relaxed),
            Scalar::Ref => heap::load_ref(address).slot(),
        }
    }
}

/// # Safety
/// As for [`load_scalar`], and `slot` must be of the leaf's kind.
#[inline(always)]
pub unsafe fn store_scalar(address: usize, scalar: Scalar, slot: u64) {
    // SAFETY: as in `load_scalar`.
    unsafe {
        match scalar {
            Scalar::Boolean => AtomicU8::from_ptr(address as _).store(slot as u8 & 1, Relaxed),
            Scalar::Byte => AtomicU8::from_ptr(address as _).store(slot as u8, Relaxed),
            Scalar::Char | Scalar::Short => AtomicU16::from_ptr(address as _).store(slot as u16, Relaxed),
            Scalar::Int | Scalar::Float => AtomicU32::from_ptr(address as _).store(slot as u32, Relaxed),
            Scalar::Long | Scalar::Double => AtomicU64::from_ptr(address as _).store(slot, Relaxed),
            Scalar::Ref => heap::store_ref(address, Option::from_slot(slot)),
        }
    }
}

/// # Safety
/// As for [`load_scalar`], for each leaf counted from `base`.
#[inline]
pub unsafe fn load_leaves(base: usize, leaves: &[Leaf], slots: &Slots) {
    for (leaf, slot) in leaves.iter().zip(slots) {
        // SAFETY: the caller's promise.
        slot.set(unsafe { load_scalar(base + leaf.offset as usize, leaf.scalar) });
    }
}

/// # Safety
/// As for [`store_scalar`], for each leaf counted from `base`.
#[inline]
pub unsafe fn store_leaves(base: usize, leaves: &[Leaf], slots: &Slots) {
    for (leaf, slot) in leaves.iter().zip(slots) {
        // SAFETY: the caller's promise.
        unsafe { store_scalar(base + leaf.offset as usize, leaf.scalar, slot.get()) };
    }
}

/// # Safety
/// Both places must hold the same value class, as for [`load_scalar`].
unsafe fn copy_leaves(from: usize, from_leaves: &[Leaf], to: usize, to_leaves: &[Leaf]) {
    for (source, target) in from_leaves.iter().zip(to_leaves) {
        // SAFETY: the caller's promise.
        unsafe {
            let slot = load_scalar(from + source.offset as usize, source.scalar);
            store_scalar(to + target.offset as usize, target.scalar, slot);
        }
    }
}

/// The address of the value in a box, after checking that it is one of this class.
#[inline]
fn contents(thread: &'static Thread, object: Option<Ref>, value: &ValueLayout) -> Result<usize> {
    let object = thread.non_null(object)?;
    if object.class_word() != value.class.bits() {
        return Err(thread.throw_cast(object.class(), Class::from_word(value.class)));
    }
    Ok(object.address() + HEADER_SIZE as usize)
}

#[inline]
fn blank_box(thread: &'static Thread, value: &ValueLayout) -> Result<Local> {
    thread.allocate(Class::from_word(value.class))
}

/// Makes a box of a value.
///
/// # Safety
/// `slots` must hold the leaves of such a value, and its references must stay in place.
#[inline]
pub unsafe fn box_value(thread: &'static Thread, value: &ValueLayout, slots: &Slots) -> Result<Local> {
    let object = blank_box(thread, value)?;
    // SAFETY: the caller's promise.
    unsafe { fill_box(thread, Some(*object), value, slots) }?;
    Ok(object)
}

/// Writes a value into a blank box.
///
/// # Safety
/// `slots` must hold the leaves of such a value.
#[inline]
pub unsafe fn fill_box(thread: &'static Thread, object: Option<Ref>, value: &ValueLayout, slots: &Slots) -> Result<()> {
    let base = contents(thread, object, value)?;
    // SAFETY: `contents` checked the class.
    unsafe { store_leaves(base, &value.leaves, slots) };
    Ok(())
}

/// Reads the value in a box into slots.
#[inline]
pub fn unbox_value(
    thread: &'static Thread,
    object: Option<Ref>,
    value: &ValueLayout,
    on_null: OnNull,
    slots: &Slots,
) -> Result<()> {
    if object.is_none() && on_null == OnNull::Default {
        for slot in slots {
            slot.set(0);
        }
    } else {
        let base = contents(thread, object, value)?;
        // SAFETY: `contents` checked the class.
        unsafe { load_leaves(base, &value.leaves, slots) };
    }
    Ok(())
}

/// A field, or the element of an array. It is reached through a `base`: the address of the object, or of the element.
#[derive(Debug)]
pub struct Variable {
    /// How it is stored.
    pub form: Form,
    /// The value class that it holds, flat or in an unchanging box.
    pub value: Option<&'static ValueLayout>,
    pub place: Place,
    pub is_volatile: bool,
    /// `None` for an element.
    pub field: Option<&'static Field>,
}

impl Variable {
    /// The one leaf, if it is an ordinary primitive or reference.
    pub fn plain(&self) -> Option<Leaf> {
        self.value.is_none().then(|| self.place[0])
    }

    /// Reads into slots of the form `wanted`, boxing or unboxing where that is not the variable's own.
    ///
    /// # Safety
    /// `base` must be that of such a variable in an object that stays in place, and `wanted` must have its type.
    pub unsafe fn load(&self, thread: &'static Thread, base: usize, wanted: Form, slots: &Slots) -> Result<()> {
        // SAFETY: the caller's promise, and a blank box has the leaves of its value.
        unsafe {
            let reference = || Option::from_slot(load_scalar(base + self.place[0].offset as usize, Scalar::Ref));
            match (self.form, self.value, wanted) {
                (Form::Flat(_), _, Form::Flat(_)) | (_, None, Form::Scalar(_)) => load_leaves(base, &self.place, slots),
                (_, _, Form::Flat(value)) => unbox_value(thread, reference(), value, OnNull::Default, slots)?,
                (stored, Some(value), Form::Scalar(_)) => {
                    let object = blank_box(thread, value)?;
                    let to = contents(thread, Some(*object), value)?;
                    if let Form::Flat(_) = stored {
                        copy_leaves(base, &self.place, to, &value.leaves);
                    } else if let whole @ Some(_) = reference() {
                        copy_leaves(contents(thread, whole, value)?, &value.leaves, to, &value.leaves);
                    }
                    slots[0].set(object.slot());
                }
            }
        }
        fence(Ordering::Acquire);
        Ok(())
    }

    /// Writes slots of the form `given`, boxing or unboxing where that is not the variable's own.
    ///
    /// # Safety
    /// As for [`Variable::load`], and the references in `slots` must stay in place.
    pub unsafe fn store(&self, thread: &'static Thread, base: usize, given: Form, slots: &Slots) -> Result<()> {
        fence(Ordering::Release);
        // SAFETY: the caller's promise, and a blank box has the leaves of its value.
        unsafe {
            let set_reference = |object: Local| {
                fence(Ordering::Release);
                store_scalar(base + self.place[0].offset as usize, Scalar::Ref, object.slot());
            };
            match (self.form, self.value, given) {
                (Form::Flat(_), _, Form::Flat(_)) | (_, None, Form::Scalar(_)) => {
                    store_leaves(base, &self.place, slots)
                }
                (_, _, Form::Flat(value)) => set_reference(box_value(thread, value, slots)?),
                (stored, Some(value), Form::Scalar(_)) => {
                    let given = Option::from_slot(slots[0].get());
                    thread.check_complete(given.ok_or_else(|| thread.refuse_null_in(value, self.field))?)?;
                    if let Form::Flat(_) = stored {
                        copy_leaves(contents(thread, given, value)?, &value.leaves, base, &self.place);
                    } else {
                        let whole = blank_box(thread, value)?;
                        let to = contents(thread, Some(*whole), value)?;
                        copy_leaves(contents(thread, given, value)?, &value.leaves, to, &value.leaves);
                        set_reference(whole);
                    }
                }
            }
        }
        if self.is_volatile {
            fence(Ordering::SeqCst);
        }
        Ok(())
    }

    /// The form in which code that knows nothing of values sees it.
    pub fn boxed_form(&self) -> Form {
        if self.value.is_some() { Form::REF } else { self.form }
    }

    /// The kind of the one slot that such code reads or writes.
    pub fn boxed_kind(&self) -> Kind {
        self.plain().map_or(Kind::Ref, |leaf| leaf.scalar.kind())
    }

    /// Reads one slot, boxing a value. A reference is good until the next safepoint.
    ///
    /// # Safety
    /// As for [`Variable::load`].
    pub unsafe fn get(&self, thread: &'static Thread, base: usize) -> Result<u64> {
        let slot = [0.into()];
        // SAFETY: the caller's promise.
        unsafe { self.load(thread, base, self.boxed_form(), &slot) }?;
        Ok(slot[0].get())
    }

    /// Writes one slot, unboxing a value.
    ///
    /// # Safety
    /// As for [`Variable::store`].
    pub unsafe fn set(&self, thread: &'static Thread, base: usize, slot: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.store(thread, base, self.boxed_form(), &[slot.into()]) }
    }
}
