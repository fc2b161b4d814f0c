//! Rust values in the 64-bit slots of frames. A slot does not say what it holds: a descriptor or verified code does.

use std::cell::Cell;

use crate::heap::{Handle, Local, Ref};
use crate::layout::Kind;

/// A run of slots. It may be part of a frame, where runs overlap.
pub type Slots = [Cell<u64>];

mod sealed {
    /// Others trust a slot of the reference kind to hold a reference, so the list of types is closed.
    pub trait Sealed {}
}

/// A type that travels in one slot.
pub trait Slot: Sized + sealed::Sealed {
    /// What the slot then holds.
    const KIND: Kind;

    /// The bits of the slot. Those of a reference are good until the next safepoint.
    fn slot(self) -> u64;
}

/// A type that can be read from a slot.
pub trait FromSlot: Slot {
    /// # Safety
    /// For a reference, the slot must hold null or an object that has not moved or died since it was put there.
    unsafe fn from_slot(slot: u64) -> Self;
}

macro_rules! primitives {
    ($($type:ty as $kind:ident: $from:expr, $to:expr;)*) => {$(
        impl sealed::Sealed for $type {}

        impl Slot for $type {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn slot(self) -> u64 { $to(self) }
        }

        impl FromSlot for $type {
            #[inline(always)]
            unsafe fn from_slot(slot: u64) -> $type { $from(slot) }
        }
    )*};
}

primitives! {
    () as Int: |_| (), |()| 0;
    bool as Int: |slot| slot != 0, u64::from;
    i8 as Int: |slot| slot as i8, |n| n as u64;
    u16 as Int: |slot| slot as u16, u64::from;
    i16 as Int: |slot| slot as i16, |n| n as u64;
    i32 as Int: |slot| slot as i32, |n| n as u64;
    i64 as Long: |slot| slot as i64, |n| n as u64;
    u64 as Long: |slot| slot, |slot| slot;
    f32 as Float: |slot| f32::from_bits(slot as u32), |x: f32| u64::from(x.to_bits());
    f64 as Double: f64::from_bits, f64::to_bits;
}

macro_rules! references {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl sealed::Sealed for Option<$type> {}

        impl Slot for $type {
            const KIND: Kind = Kind::Ref;

            #[inline(always)]
            fn slot(self) -> u64 { self.address() as u64 }
        }

        impl Slot for Option<$type> {
            const KIND: Kind = Kind::Ref;

            #[inline(always)]
            fn slot(self) -> u64 { self.map_or(0, Slot::slot) }
        }
    )*};
}

references!(Ref, Handle<'_>, Local, &Local);

impl FromSlot for Option<Ref> {
    #[inline(always)]
    unsafe fn from_slot(slot: u64) -> Option<Ref> {
        // SAFETY: the caller's promise.
        unsafe { Ref::from_address(slot as usize) }
    }
}

/// For a reference that cannot be null, such as a receiver.
impl FromSlot for Ref {
    #[inline(always)]
    unsafe fn from_slot(slot: u64) -> Ref {
        // SAFETY: the caller's promise.
        unsafe { Option::from_slot(slot) }.expect("the reference is not null")
    }
}
