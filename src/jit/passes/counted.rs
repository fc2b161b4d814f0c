//! Recognizes loops that count an int toward a limit that does not change.

use cranelift_entity::SecondaryMap;

use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::jit::ir::{Block, Cfg, Cursor, Exit, Graph, Loop, Op, Predicate, Test, Value};
use crate::layout::Kind;

/// `for (counter = start; counter < limit; counter += step)`, or the same downward.
pub(super) struct Counted {
    /// A phi of the header.
    pub counter: Value,
    pub start: Value,
    pub step: i64,
    pub limit: Value,
    /// Whether the counter may equal the limit.
    pub is_inclusive: bool,
    /// From here on the test has passed.
    pub body: Block,
    /// Trips for each entry, as far as the profile can tell.
    pub expected_trips: f32,
    /// Which values the loop defines. All others are invariant.
    pub is_inside: SecondaryMap<Value, bool>,
}

impl Counted {
    pub fn of(graph: &Graph, cfg: &Cfg, candidate: &Loop) -> Option<Counted> {
        let is_inside = candidate.definitions(graph);
        candidate.blocks.iter().filter(|&&block| cfg.dominates(block, candidate.latch)).find_map(|&block| {
            let Exit::Branch { condition, yes, no, chance } = graph[block].exit else { return None };
            let yes_stays = candidate.blocks.contains(&yes);
            let no_stays = candidate.blocks.contains(&no);
            let (body, leaves) = if yes_stays { (yes, 1.0 - chance) } else { (no, chance) };
            if yes_stays == no_stays || graph[condition].op != Op::Compare(Test::Less) {
                return None;
            }

            let side = graph[condition].args.iter().position(|arg| graph[candidate.header].phis.contains(arg))?;
            let counter = graph[condition].args[side];
            let limit = graph[condition].args[1 - side];
            let (base, step) = graph.with_constant(graph[counter].args[1], BinaryOp::Add)?;
            // It stays while `counter < limit`, `limit < counter`, or the negation of either.
            let counts_up = (side == 0) == yes_stays;
            let is_counted =
                base == counter && graph[counter].kind == Kind::Int && !is_inside[limit] && counts_up == (step > 0);
            is_counted.then(|| Counted {
                counter,
                start: graph[counter].args[0],
                step,
                limit,
                is_inclusive: !yes_stays,
                body,
                expected_trips: (1.0 - leaves) / leaves.max(f32::EPSILON),
                is_inside: is_inside.clone(),
            })
        })
    }

    /// The first value of the counter, and the furthest that passes the test, as longs.
    pub fn extremes(&self, cursor: &mut Cursor<'_>) -> (Value, Value) {
        let limit = cursor.unary(UnaryOp::ToLong, self.limit);
        let last = cursor.with_constant(BinaryOp::Add, limit, if self.is_inclusive { 0 } else { -self.step.signum() });
        (cursor.unary(UnaryOp::ToLong, self.start), last)
    }

    /// Whether the counter's step from `last` stays an int.
    pub fn does_not_wrap(&self, cursor: &mut Cursor<'_>, last: Value) -> Predicate {
        if self.step > 0 {
            cursor.compare_with(Condition::LessOrEqual, last, i64::from(i32::MAX) - self.step)
        } else {
            cursor.compare_with(Condition::GreaterOrEqual, last, i64::from(i32::MIN) - self.step)
        }
    }

    /// How far the counter goes; negative if the loop does not run at all.
    pub fn distance(&self, cursor: &mut Cursor<'_>) -> Value {
        let (first, last) = self.extremes(cursor);
        if self.step > 0 {
            cursor.binary(BinaryOp::Sub, last, first)
        } else {
            cursor.binary(BinaryOp::Sub, first, last)
        }
    }

    /// Whether `index` is the counter times one invariant plus others.
    pub fn is_linear(&self, graph: &Graph, index: Value) -> bool {
        let node = &graph[index];
        let is_fixed = |at: usize| !self.is_inside[node.args[at]];
        match node.op {
            _ if index == self.counter => true,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => {
                (0..2).any(|at| is_fixed(at) && self.is_linear(graph, node.args[1 - at]))
            }
            Op::Binary(BinaryOp::Mul) => (0..2).any(|at| is_fixed(at) && node.args[1 - at] == self.counter),
            Op::Binary(BinaryOp::Shl) => {
                node.args[0] == self.counter && graph.integer(node.args[1]).is_some_and(|by| (0..31).contains(&by))
            }
            _ => false,
        }
    }

    /// A linear index for a given counter, in longs, where it cannot overflow.
    pub fn evaluate(&self, cursor: &mut Cursor<'_>, index: Value, counter: Value) -> Value {
        let node = cursor.graph[index].clone();
        match node.op {
            _ if index == self.counter => counter,
            Op::Binary(BinaryOp::Shl) if self.is_inside[index] => cursor.binary(BinaryOp::Shl, counter, node.args[1]),
            Op::Binary(op) if self.is_inside[index] => {
                let [a, b] = [0, 1].map(|at| self.evaluate(cursor, node.args[at], counter));
                cursor.binary(op, a, b)
            }
            _ => cursor.unary(UnaryOp::ToLong, index),
        }
    }
}
