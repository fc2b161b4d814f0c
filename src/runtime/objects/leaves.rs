//! Moving leaves between memory, slots and boxes.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::code::OnNull;
use crate::heap::{self, Local, Ref};
use crate::layout::{HEADER_SIZE, Leaf, Scalar, ValueLayout};
use crate::runtime::{Class, FromSlot, HasClass, Result, Slot, Slots, Thread};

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
#[inline]
pub(super) unsafe fn copy_leaves(from: usize, from_leaves: &[Leaf], to: usize, to_leaves: &[Leaf]) {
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
pub(in crate::runtime) fn contents(thread: &'static Thread, object: Option<Ref>, value: &ValueLayout) -> Result<usize> {
    let object = thread.non_null(object)?;
    if object.class_word() != value.class.bits() {
        return Err(thread.throw_cast(object.class(), Class::from_word(value.class)));
    }
    Ok(object.address() + HEADER_SIZE as usize)
}

#[inline]
pub(super) fn blank_box(thread: &'static Thread, value: &ValueLayout) -> Result<Local> {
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
