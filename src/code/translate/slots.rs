//! Gives every local variable its slots.
//!
//! ```text
//! | arguments | lock, or value under construction | other locals | operand stack ...
//! ```
//!
//! A local may hold values of different widths at different times. It stays where its argument arrived while it fits
//! there, and otherwise has a spare run, as wide as the widest thing that it ever holds.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Default)]
struct Run {
    start: u32,
    width: u32,
}

#[derive(Clone, Copy)]
struct Local {
    arrival: Run,
    spare: Run,
}

/// What an argument takes up: entries of the bytecode's locals, and slots of the frame.
pub struct ArgumentSize {
    pub locals: usize,
    pub slots: usize,
}

/// Where the locals of one method are, as far as the passes so far have learned.
pub struct Slots {
    locals: SmallVec<[Local; 16]>,
    /// What is reserved after the arguments.
    reserved: Range<usize>,
    stack_base: usize,
    is_cramped: bool,
}

impl Slots {
    /// The arguments are the locals from `first_local` on, and `reserved` slots follow them.
    pub fn new(
        max_locals: u16,
        first_local: usize,
        arguments: impl Iterator<Item = ArgumentSize>,
        reserved: usize,
    ) -> Slots {
        let unused = Local { arrival: Run::default(), spare: Run { start: 0, width: 1 } };
        let mut locals: SmallVec<[Local; 16]> = smallvec![unused; max_locals.into()];
        for local in &mut locals[..first_local] {
            local.spare.width = 0;
        }
        let mut index = first_local;
        let mut end = 0;
        for argument in arguments {
            for local in &mut locals[index..index + argument.locals] {
                local.spare.width = 0;
            }
            locals[index].arrival = Run { start: end as u32, width: argument.slots as u32 };
            index += argument.locals;
            end += argument.slots;
        }
        let mut slots = Slots { locals, reserved: end..end + reserved, stack_base: 0, is_cramped: true };
        slots.rearrange();
        slots
    }

    /// Makes room for what did not fit, and says whether there was any such thing.
    pub fn rearrange(&mut self) -> bool {
        self.stack_base = self.reserved.end;
        for local in &mut self.locals {
            local.spare.start = self.stack_base as u32;
            self.stack_base += local.spare.width as usize;
        }
        std::mem::take(&mut self.is_cramped)
    }

    /// Where a local is while it takes `width` slots. The answer is void if [`Slots::rearrange`] then finds work.
    #[inline]
    pub fn local(&mut self, index: usize, width: usize) -> usize {
        let Local { arrival, spare } = &mut self.locals[index];
        let width = width as u32;
        if width <= arrival.width {
            return arrival.start as usize;
        }
        if width > spare.width {
            spare.width = width;
            self.is_cramped = true;
        }
        spare.start as usize
    }

    /// The lock of a synchronized method, or the value that a constructor builds. No method has both.
    pub fn reserved(&self) -> usize {
        self.reserved.start
    }

    pub fn stack_base(&self) -> usize {
        self.stack_base
    }
}
