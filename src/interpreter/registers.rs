//! The slots of one frame.

use std::cell::Cell;

use crate::code::Reg;
use crate::heap::{Handle, Ref};
use crate::runtime::{FromSlot, Result, Slot, Slots, Thread};

/// Access is unchecked: translation has sized the frame for every register that its code names.
#[derive(Clone, Copy)]
pub struct Registers(*const Cell<u64>);

impl Registers {
    /// # Safety
    /// `frame` must hold the whole frame of the code whose registers are used with it, for as long as they are. Each
    /// must be used as the kind that the code gives it, and the running instruction's operands must stay in place.
    #[inline(always)]
    pub unsafe fn new(frame: *const Cell<u64>) -> Registers {
        Registers(frame)
    }

    /// The frame of a callee whose arguments start at `first`, and for which the stack has room.
    #[inline(always)]
    pub fn from(self, first: Reg) -> Registers {
        Registers(self.0.wrapping_add(first.index()))
    }

    /// The `width` slots from `first` on.
    #[inline(always)]
    pub fn run(&self, first: Reg, width: usize) -> &Slots {
        // SAFETY: the promise given to `new`.
        unsafe { std::slice::from_raw_parts(self.0.add(first.index()), width) }
    }

    /// Reads a register.
    #[inline(always)]
    pub fn get<T: FromSlot>(self, register: Reg) -> T {
        // SAFETY: the promise given to `new`.
        unsafe { T::from_slot(self.run(register, 1)[0].get()) }
    }

    /// Writes a register.
    #[inline(always)]
    pub fn set<T: Slot>(self, register: Reg, value: T) {
        self.run(register, 1)[0].set(value.slot());
    }

    /// Reads a reference, and throws if it is null.
    #[inline(always)]
    pub fn object(self, thread: &'static Thread, register: Reg) -> Result<Ref> {
        thread.non_null(self.get(register))
    }

    /// An operand of the running instruction, which is live until that ends.
    #[inline(always)]
    pub fn handle(&self, register: Reg) -> Option<Handle<'_>> {
        // SAFETY: the promise given to `new`.
        self.get::<Option<Ref>>(register).map(|object| unsafe { Handle::pinned(object) })
    }

    /// Runs are short, so a loop beats a call to `memmove`.
    #[inline(always)]
    pub fn copy(self, dst: Reg, src: Reg, count: u16) {
        // The `black_box` keeps the compiler from making that call after all.
        let pairs = self.run(dst, count.into()).iter().zip(self.run(src, count.into()));
        let copy = |(to, from): (&Cell<u64>, &Cell<u64>)| to.set(std::hint::black_box(from.get()));
        if dst < src {
            for pair in pairs {
                copy(pair);
            }
        } else {
            for pair in pairs.rev() {
                copy(pair);
            }
        }
    }
}
