//! Leaves in calls.

use smallvec::SmallVec;

use super::{Form, Kind};

/// The forms of a call's arguments, the receiver first, and of its result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: SmallVec<[Form; 4]>,
    pub result: Option<Form>,
}

impl Signature {
    pub fn argument_width(&self) -> usize {
        self.parameters.iter().map(|form| form.width()).sum()
    }

    pub fn result_width(&self) -> usize {
        self.result.map_or(0, Form::width)
    }

    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> + Clone {
        self.parameters.iter().flat_map(|form| form.kinds())
    }

    pub fn result_kinds(&self) -> impl Iterator<Item = Kind> + Clone {
        self.result.into_iter().flat_map(Form::kinds)
    }
}

/// Where machine code passes one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Integer(usize),
    Float(usize),
    /// A word of the thread's overflow area.
    Overflow(usize),
}

/// How many registers of each bank carry slots, in one direction of a call.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub integers: usize,
    pub floats: usize,
}

impl Registers {
    /// Slots take the registers of their bank in order, whichever value they belong to, and overflow one by one.
    #[inline]
    pub fn assign(self, kinds: impl Iterator<Item = Kind>) -> impl Iterator<Item = (Kind, Location)> {
        let (mut integers, mut floats, mut words) = (0..self.integers, 0..self.floats, 0);
        kinds.map(move |kind| {
            let register = if kind.is_floating() {
                floats.next().map(Location::Float)
            } else {
                integers.next().map(Location::Integer)
            };
            let location = register.unwrap_or_else(|| {
                words += 1;
                Location::Overflow(words - 1)
            });
            (kind, location)
        })
    }
}
