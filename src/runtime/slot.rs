//! Rust values in the 64-bit slots of frames and calls.

use std::cell::Cell;

use crate::heap::Ref;

/// A run of slots. It may be part of a frame, where runs overlap.
pub type Slots = [Cell<u64>];

/// A type that travels in one slot. Which type a slot holds is known from a descriptor or from verified code.
pub trait Slot: Sized {
    fn from_slot(slot: u64) -> Self;
    fn slot(self) -> u64;
}

macro_rules! slot {
    ($($type:ty: $from:expr, $to:expr;)*) => {$(
        impl Slot for $type {
            #[inline(always)]
            fn from_slot(slot: u64) -> $type { $from(slot) }
            #[inline(always)]
            fn slot(self) -> u64 { $to(self) }
        }
    )*};
}

slot! {
    (): |_| (), |()| 0;
    bool: |slot| slot != 0, u64::from;
    i8: |slot| slot as i8, |n| n as u64;
    u16: |slot| slot as u16, u64::from;
    i16: |slot| slot as i16, |n| n as u64;
    i32: |slot| slot as i32, |n| n as u64;
    i64: |slot| slot as i64, |n| n as u64;
    u64: |slot| slot, |slot| slot;
    f32: |slot| f32::from_bits(slot as u32), |x: f32| u64::from(x.to_bits());
    f64: f64::from_bits, f64::to_bits;
}

impl Slot for Option<Ref> {
    #[inline(always)]
    fn from_slot(slot: u64) -> Option<Ref> {
        // SAFETY: the slot's type is a reference, and a live slot keeps its object in place.
        unsafe { Ref::from_address(slot as usize) }
    }

    #[inline(always)]
    fn slot(self) -> u64 {
        self.map_or(0, |object| object.address() as u64)
    }
}

/// For a reference that cannot be null, such as a receiver.
impl Slot for Ref {
    #[inline(always)]
    fn from_slot(slot: u64) -> Ref {
        Option::from_slot(slot).expect("the reference is not null")
    }

    #[inline(always)]
    fn slot(self) -> u64 {
        self.address() as u64
    }
}

/// An array of slots, for the arguments of a call.
#[macro_export]
macro_rules! slots {
    ($($argument:expr),* $(,)?) => { [$($crate::runtime::Slot::slot($argument)),*] };
}
