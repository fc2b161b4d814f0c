//! What the compiler is asked for, how boldly it may go about that, and why it may refuse.

use std::fmt;
use std::sync::atomic::Ordering;

use crate::code::{Instr, LoopId};
use crate::runtime::{Body, Profile};

/// A method, to be entered at its start or at one of its loops.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Request {
    pub body: &'static Body,
    pub at_loop: Option<LoopId>,
}

/// Why a method stays in the interpreter.
#[derive(Debug, PartialEq)]
pub struct Refusal(pub &'static str);

impl Refusal {
    pub const CACHE_IS_FULL: Refusal = Refusal("the code cache is full");
}

/// How far compiled code relies on profiles. Each failure teaches the profile something, and this bounds them all the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Speculation {
    Full,
    /// Branches that were never taken are compiled too.
    Checks,
    None,
}

impl Speculation {
    pub fn prunes(self) -> bool {
        self == Speculation::Full
    }

    pub fn guards(self) -> bool {
        self != Speculation::None
    }
}

impl Request {
    pub fn counter(self) -> &'static Profile {
        let is_header = |instr: &Instr| self.at_loop.is_some_and(|index| *instr == Instr::LoopHeader { index });
        let header = self.at_loop.and_then(|_| self.body.code.instrs.iter().position(is_header));
        header.map_or(&self.body.entries, |pc| &self.body.profiles[pc])
    }

    pub fn entry(self) -> Option<usize> {
        match self.at_loop {
            Some(index) => {
                Some(self.body.loop_entries[index.index()].load(Ordering::Acquire)).filter(|&entry| entry != 0)
            }
            None => self.body.compiled_entry(),
        }
    }

    pub fn set_entry(self, entry: Option<usize>) {
        match self.at_loop {
            Some(index) => self.body.loop_entries[index.index()].store(entry.unwrap_or(0), Ordering::Release),
            None => self.body.set_compiled_entry(entry),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.body.entrance)?;
        self.at_loop.map_or(Ok(()), |index| write!(f, " at loop {index}"))
    }
}
