//! The values that deoptimization needs, as operands of the instruction that may leave.

use indexmap::IndexSet;

use super::Selector;
use super::vectors::lane_bytes;
use crate::jit::backend::instruction::{Departure, Instruction, OnThrow};
use crate::jit::ir::{Op, State, StateId, Value};
use crate::jit::site::{ExitPoint, Frames, ObjectRecipe, Source};
use crate::layout::Leaf;

impl Selector<'_> {
    pub(super) fn departure(&mut self, x: &mut Instruction, state: StateId) -> Departure {
        let (exit, values) = self.exits.remove(&state).unwrap_or_else(|| self.describe(&self.graph[state]));
        let first = x.next_slot();
        for &value in &values {
            x.mention(self.own_register(value));
        }
        self.exits.insert(state, (exit, values));
        Departure { exit, first }
    }

    /// What becomes of an exception from a node.
    pub(super) fn on_throw(&mut self, x: &mut Instruction, node: Value, is_caught: bool) -> OnThrow {
        match self.graph[node].state {
            _ if is_caught => OnThrow::Resume,
            Some(state) => OnThrow::Depart(self.departure(x, state)),
            None => OnThrow::Unwind,
        }
    }

    /// Adds an exit point, and returns its index and the values that it reads.
    fn describe(&mut self, state: &State) -> (u32, Vec<Value>) {
        let mut read = IndexSet::new();
        let slots = state.slots.iter().map(|&(slot, value)| (slot, self.source(state, value, &mut read))).collect();
        let mut objects = Vec::new();
        for object in &state.objects {
            let fields = object.fields.iter().map(|&(access, value)| {
                (Leaf { scalar: access.scalar, offset: access.offset as u32 }, self.source(state, value, &mut read))
            });
            let fields = fields.collect();
            objects.push(ObjectRecipe { class: object.class, length: object.length, fields, locks: object.locks });
        }
        let frames = Frames::at(self.graph, state.position);
        let exit = ExitPoint { frames, slots, objects: objects.into(), operand_count: read.len(), blame: state.blame };
        self.function.exits.push(exit);
        (self.function.exits.len() as u32 - 1, read.into_iter().collect())
    }

    /// Where deoptimization finds a value, which is added to those that are `read` if it must be at hand.
    pub(super) fn source(&self, state: &State, value: Value, read: &mut IndexSet<Value>) -> Source {
        if let Some(index) = state.objects.iter().position(|object| object.name == value) {
            return Source::Object(index as u32);
        }
        let node = &self.graph[value];
        let mut operand = |index: usize| self.source(state, node.args[index], read);
        let is_derived = self.facts.derived.contains(value);
        match node.op {
            Op::Const(bits) => Source::Constant(bits),
            Op::Unary(op) if is_derived => Source::Unary(op, self.graph[node.args[0]].kind, Box::new(operand(0))),
            Op::Binary(op) if is_derived => {
                Source::Binary(op, self.graph[node.args[0]].kind, Box::new([operand(0), operand(1)]))
            }
            Op::Lane(lane) => {
                let (index, _) = read.insert_full(node.args[0]);
                Source::Operand { index: index as u16, kind: node.kind, byte: lane * lane_bytes(node.kind) as u8 }
            }
            _ => Source::Operand { index: read.insert_full(value).0 as u16, kind: node.kind, byte: 0 },
        }
    }
}
