//! Takes range checks out of counted loops.
//!
//! An index that is linear in the counter is in range throughout if it is at both ends, and those are guarded in front
//! of the loop.

use super::counted::Counted;
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Cfg, Graph, Loop, Op, StateId, Test, Value};

/// With fewer trips, checking both ends costs more than it saves.
const MIN_TRIPS: f32 = 5.0;

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    let cfg = Cfg::of(graph);
    for each in cfg.loops(graph) {
        if let Some(counted) = Counted::of(graph, &cfg, &each) {
            remove_checks(graph, &cfg, &each, &counted);
        }
    }
    graph.nodes.len() > before
}

/// The index and the length, if this is a range check.
pub(super) fn range_check(graph: &Graph, node: Value) -> Option<(Value, Value)> {
    let Op::Guard { expected: true } = graph[node].op else { return None };
    let test = &graph[graph[node].args[0]];
    (test.op == Op::Compare(Test::Below)).then(|| (test.args[0], test.args[1]))
}

fn remove_checks(graph: &mut Graph, cfg: &Cfg, from: &Loop, counted: &Counted) {
    let state = from.state_for_bets(graph).filter(|_| counted.expected_trips >= MIN_TRIPS);
    for &block in from.blocks.iter().filter(|&&block| cfg.dominates(counted.body, block)) {
        // Only a check that every trip makes is worth a bet.
        let bet = state.filter(|_| cfg.dominates(block, from.latch));
        for node in std::mem::take(&mut graph[block].nodes) {
            let check = range_check(graph, node)
                .filter(|&(index, length)| !counted.is_inside[length] && counted.is_linear(graph, index));
            match (check, bet) {
                (Some((index, length)), _) if follows_from_test(graph, counted, index, length) => {}
                (Some((index, length)), Some(state)) => guard_ends(graph, from, counted, state, index, length),
                _ => graph[block].nodes.push(node),
            }
        }
    }
}

/// Whether this is `array[i]` in `for (i = start; i < array.length; i++)`, with a start that is not negative.
fn follows_from_test(graph: &Graph, counted: &Counted, index: Value, length: Value) -> bool {
    let ends_at_length =
        index == counted.counter && length == counted.limit && counted.step == 1 && !counted.is_inclusive;
    ends_at_length && !graph.range(counted.start).may_be_negative()
}

fn guard_ends(graph: &mut Graph, from: &Loop, counted: &Counted, state: StateId, index: Value, length: Value) {
    let mut cursor = graph.at(from.preheader, graph[state].position);
    let (first, last) = counted.extremes(&mut cursor);
    let is_safe = counted.does_not_wrap(&mut cursor, last);
    cursor.guard(is_safe, state);

    // A loop that does not run must pass: all ones turn the index to 0 and the length to the largest there is.
    let distance = counted.distance(&mut cursor);
    let skips = cursor.with_constant(BinaryOp::Shr, distance, 63);
    let runs = cursor.with_constant(BinaryOp::Xor, skips, -1);
    let length = cursor.with_constant(BinaryOp::Max, length, 0);
    let length = cursor.unary(UnaryOp::ToLong, length);
    let length = cursor.binary(BinaryOp::Or, length, skips);
    for counter in [first, last] {
        let end = counted.evaluate(&mut cursor, index, counter);
        let end = cursor.binary(BinaryOp::And, end, runs);
        let is_inside = cursor.test(Test::Below, end, length);
        cursor.guard(is_inside, state);
    }
}
