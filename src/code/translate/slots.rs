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

pub struct Slots {
    locals: SmallVec<[Local; 16]>,
    /// What is reserved after the arguments.
    reserved: Range<usize>,
    stack_base: usize,
    is_cramped: bool,
}

impl Slots {
    /// Each argument is given as the number of locals and the number of slots that it takes.
    pub fn new(
        max_locals: u16,
        first_local: usize,
        arguments: impl Iterator<Item = (usize, usize)>,
        reserved: usize,
    ) -> Slots {
        let unused = Local { arrival: Run::default(), spare: Run { start: 0, width: 1 } };
        let mut locals: SmallVec<[Local; 16]> = smallvec![unused; max_locals.into()];
        let (mut local, mut end) = (first_local, 0);
        locals[..local].iter_mut().for_each(|local| local.spare.width = 0);
        for (words, width) in arguments {
            locals[local..local + words].iter_mut().for_each(|local| local.spare.width = 0);
            locals[local].arrival = Run { start: end as u32, width: width as u32 };
            local += words;
            end += width;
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
        let (Local { arrival, spare }, width) = (&mut self.locals[index], width as u32);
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
