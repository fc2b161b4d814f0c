//! Where a node came from, and what the interpreter needs in order to go on from there.

use cranelift_entity::entity_impl;

use super::{Access, Graph, Value};
use crate::code::Pc;
use crate::runtime::{Body, Class, Observed};

/// A place in the source of the compilation, which nodes and states share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position(u32);
entity_impl!(Position, "p");

impl Position {
    /// The start of the method that is being compiled.
    pub const ROOT: Position = Position(0);
}

/// An instruction of a method that may have been inlined.
#[derive(Clone, Copy)]
pub struct PositionData {
    pub body: &'static Body,
    pub pc: Pc,
    /// Where the interpreter would have this frame, counted from the outermost one.
    pub base: u32,
    pub caller: Option<Position>,
    /// Whether this or any calling frame has a handler here.
    pub is_in_try: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateId(u32);
entity_impl!(StateId, "s");

/// The live slots of all inlined frames. Guards share the latest state that no side effect has followed, and the
/// interpreter simply does the work in between again.
#[derive(Clone, PartialEq)]
pub struct State {
    pub position: Position,
    /// Each slot's index is counted from the outermost frame.
    pub slots: Vec<(u32, Value)>,
    /// Objects that compiled code never made, and that the slots refer to.
    pub objects: Vec<RemovedObject>,
    /// Recorded at the position if this state is taken, where running on would not tell the profile what went wrong.
    pub blame: Observed,
}

/// An object that escape analysis has removed, and that deoptimization must make.
#[derive(Clone, PartialEq)]
pub struct RemovedObject {
    /// The allocation, which is in no block.
    pub name: Value,
    pub class: &'static Class,
    pub length: Option<i32>,
    pub fields: Vec<(Access, Value)>,
    pub locks: u32,
}

impl State {
    /// The values that must exist in compiled code.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let fields = self.objects.iter().flat_map(|object| &object.fields).map(|&(_, value)| value);
        let is_real = |value: &Value| self.objects.iter().all(|object| object.name != *value);
        self.slots.iter().map(|&(_, value)| value).chain(fields).filter(is_real)
    }

    /// Unlike [`State::values`], this includes the names of removed objects.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let fields = self.objects.iter_mut().flat_map(|object| &mut object.fields).map(|(_, value)| value);
        self.slots.iter_mut().map(|(_, value)| value).chain(fields)
    }
}

impl Graph {
    /// Whether the profile at a state's position has recorded an event.
    pub fn has_observed(&self, state: StateId, event: Observed) -> bool {
        let position = self[self[state].position];
        position.body.profiles[position.pc.index()].has_observed(event)
    }
}
