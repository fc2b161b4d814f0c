//! The cold ways out of compiled code: unwinding with an exception, and deoptimizing.

use cranelift_codegen::ir::{self, InstBuilder, types};

use super::Emitter;
use crate::jit::compiled::ExitPoint;
use crate::jit::ir::{StateId, Value};
use crate::jit::{Refusal, deoptimize};
use crate::layout::Kind;
use crate::runtime::Thread;

impl Emitter<'_> {
    /// The block that deoptimizes with a state or, without one, unwinds.
    pub(super) fn exit_block(&mut self, state: Option<StateId>) -> ir::Block {
        let known = state.map_or(self.unwind, |state| self.exit_blocks.get(&state).copied());
        let block = known.unwrap_or_else(|| self.cold_block());
        match state {
            Some(state) => *self.exit_blocks.entry(state).or_insert(block),
            None => *self.unwind.insert(block),
        }
    }

    /// Leaves if `node` has thrown.
    pub(super) fn check_exception(&mut self, node: Value) {
        let (pending, leave) =
            (self.load_from_thread(types::I64, Thread::PENDING_OFFSET), self.exit_block(self.graph[node].state));
        self.divert(pending, true, leave);
    }

    /// Each exit stores its values, and one shared call lets the interpreter finish the method and returns its result.
    pub(super) fn fill_exits(&mut self) -> Result<Vec<ExitPoint>, Refusal> {
        self.come_from(None);
        let kinds = || self.request.body.signature.result_kinds();
        let (result_kinds, exit_blocks): (Vec<Kind>, _) = (kinds().collect(), std::mem::take(&mut self.exit_blocks));
        if let Some(unwind) = self.unwind {
            self.builder.switch_to_block(unwind);
            let nothing: Vec<_> = result_kinds.iter().map(|&kind| self.constant(kind, 0)).collect();
            self.return_results(&nothing);
        }
        if exit_blocks.is_empty() {
            return Ok(Vec::new());
        }

        let shared = self.cold_block();
        let index = self.builder.append_block_param(shared, types::I64);
        let mut points = Vec::new();
        for (state, block) in exit_blocks {
            self.builder.switch_to_block(block);
            let (point, values) = ExitPoint::describe(self.graph, state);
            for (word, value) in self.values_of(&values).into_iter().enumerate() {
                self.store_overflow(word, value);
            }
            let index = self.word(points.len());
            self.builder.ins().jump(shared, &[index.into()]);
            points.push(point);
        }
        self.builder.switch_to_block(shared);
        self.call_runtime(deoptimize::address(), &[index], types::I32);
        let results: Vec<_> =
            result_kinds.iter().enumerate().map(|(word, &kind)| self.load_overflow(word, kind)).collect();
        self.return_results(&results);

        let fits = points.iter().all(|point| point.words <= Thread::OVERFLOW_WORDS);
        fits.then_some(points).ok_or(Refusal("too many values are live at one point"))
    }
}
