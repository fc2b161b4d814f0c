//! What makes innermost loops tight: the test at the bottom, and their own copies of invariants.

use std::rc::Rc;

use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_entity::EntityRef;
use cranelift_frontend::Variable;
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::jit::ir::{Block, Exit, Loop, Op, Value};

/// With more, the moves on the two edges out of the test cost more than the jump.
const MAX_ROTATED_PHIS: usize = 4;
/// A loop that is less likely to go on does not repay the copies of its invariants.
const MIN_REPEATING: f32 = 0.65;

impl Emitter<'_> {
    /// A header that only tests is not emitted as a block, but in place of both jumps to it, which saves a jump a trip.
    /// Its phis become variables, and Cranelift finds where they now merge.
    pub(super) fn rotate(&mut self, loops: &[Loop]) {
        let graph = self.graph;
        for header in loops.iter().filter(|each| each.is_innermost).map(|each| &graph[each.header]) {
            let is_free = |&node: &Value| {
                matches!(graph[node].op, Op::Compare(_) | Op::Lane(_) | Op::Poll) && !graph[node].is_vector
            };
            if matches!(header.exit, Exit::Branch { .. })
                && header.phis.len() <= MAX_ROTATED_PHIS
                && header.nodes.iter().all(is_free)
            {
                header
                    .phis
                    .iter()
                    .for_each(|&phi| self.variables[phi] = Some(self.builder.declare_var(self.type_of(phi))));
            }
        }
    }

    pub(super) fn is_rotated(&self, block: Block) -> bool {
        self.graph[block].phis.first().is_some_and(|&phi| self.variables[phi].is_some())
    }

    pub(super) fn repeat_header(&mut self, header: Block, arguments: &[ir::Value], is_latch: bool) {
        let data = &self.graph[header];
        for (variable, &argument) in data.phis.iter().filter_map(|&phi| self.variables[phi]).zip(arguments) {
            self.builder.def_var(variable, argument);
        }
        if let Some(&poll) = data.nodes.iter().find(|&&node| is_latch && self.graph[node].op == Op::Poll) {
            self.come_from(Some(self.graph[poll].position));
            self.call(poll);
        }
        self.exit(header);
    }

    pub(super) fn read_variable(&mut self, phi: Value, variable: Variable) -> ir::Value {
        let lowered = self.builder.use_var(variable);
        self.builder.set_val_label(lowered, ir::ValueLabel::new(phi.index()));
        lowered
    }

    /// The register allocator weighs a value by its uses over its whole life, and so spills what a hot loop needs if
    /// that lives long outside it. A copy that lives only in the loop is weighed rightly.
    pub(super) fn copy_invariants(&mut self, entered: &Loop) {
        let graph = self.graph;
        let calls = |node: Value| matches!(graph[node].op, Op::Call { .. } | Op::Step { .. } | Op::Helper(_));
        if entered.nodes(graph).any(calls) || entered.chance_of_repeating(graph) < MIN_REPEATING {
            return;
        }
        let is_inside = entered.definitions(graph);
        let mut copies = FxHashMap::default();
        for &value in entered.nodes(graph).flat_map(|node| &graph[node].args) {
            let is_integer = !graph[value].kind.is_floating() && !graph[value].is_vector;
            let is_held = self.values[value].is_some() || self.variables[value].is_some();
            if is_integer && is_held && !is_inside[value] && !copies.contains_key(&value) {
                let original = self.value(value);
                copies.insert(value, self.builder.ins().bor_imm_u(original, 0));
            }
        }
        let copies = Rc::new(copies);
        entered.blocks.iter().for_each(|&block| self.copies[block] = Some(copies.clone()));
    }

    pub(super) fn local_copy(&self, value: Value) -> Option<ir::Value> {
        self.copies[self.current].as_ref()?.get(&value).copied()
    }
}
