//! Takes range checks and safepoint polls out of counted loops.
//!
//! An index that is linear in the counter is in range throughout if it is at both ends, and those are guarded in front
//! of the loop. A poll goes where a guard has shown that the loop is short, so the time to a safepoint stays bounded.

use super::counted::Counted;
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::jit::ir::{Cfg, Cursor, Graph, Loop, Op, Predicate, State, StateId, Test, Value};
use crate::layout::Kind;
use crate::runtime::Observed;

/// With fewer trips, checking both ends costs more than it saves.
const MIN_TRIPS: f32 = 5.0;
/// The nodes that may run without a poll: some tens of milliseconds.
const MAX_UNPOLLED_WORK: i64 = 1 << 27;

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    let cfg = Cfg::of(graph);
    for each in cfg.loops(graph) {
        if let Some(counted) = Counted::of(graph, &cfg, &each) {
            remove_checks(graph, &cfg, &each, &counted);
            remove_poll(graph, &each, |cursor, trips| {
                let (distance, (_, last)) = (counted.distance(cursor), counted.extremes(cursor));
                let is_short = cursor.compare_with(Condition::Less, distance, trips * counted.step.abs());
                vec![is_short, counted.does_not_wrap(cursor, last)]
            });
        } else if let Some(length) = scanned_length(graph, &cfg, &each) {
            remove_poll(graph, &each, |cursor, trips| {
                let trips = cursor.int(trips as i32);
                vec![cursor.test(Test::Below, length, trips)]
            });
        }
    }
    graph.nodes.len() > before
}

/// The index and the length, if this is a range check.
fn range_check(graph: &Graph, node: Value) -> Option<(Value, Value)> {
    (graph[node].op == Op::Guard { expected: true }).then_some(())?;
    let test = &graph[graph[node].args[0]];
    (test.op == Op::Compare(Test::Below)).then(|| (test.args[0], test.args[1]))
}

fn remove_checks(graph: &mut Graph, cfg: &Cfg, from: &Loop, counted: &Counted) {
    let state = from.state_for_bets(graph).filter(|_| counted.expected_trips >= MIN_TRIPS);
    for &block in from.blocks.iter().filter(|&&block| cfg.dominates(counted.body, block)) {
        for node in std::mem::take(&mut graph[block].nodes) {
            let is_decided = |&(index, length): &_| !counted.is_inside[length] && counted.is_linear(graph, index);
            let is_gone = range_check(graph, node).filter(is_decided).is_some_and(|(index, length)| {
                let ends_at_length =
                    index == counted.counter && length == counted.limit && counted.step == 1 && !counted.is_inclusive;
                let bet = state.filter(|_| cfg.dominates(block, from.latch));
                ends_at_length && graph.range(counted.start).0 >= 0
                    || bet.inspect(|&state| guard_ends(graph, from, counted, state, index, length)).is_some()
            });
            if !is_gone {
                graph[block].nodes.push(node);
            }
        }
    }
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

/// The length that bounds a search such as `while (text[i] != ' ') i++`, which only its range check ends for sure.
fn scanned_length(graph: &Graph, cfg: &Cfg, scan: &Loop) -> Option<Value> {
    let is_inside = scan.definitions(graph);
    let moves_on = |index: Value| {
        let step = || graph.with_constant(graph[index].args[1], BinaryOp::Add);
        graph[scan.header].phis.contains(&index) && step().is_some_and(|(base, step)| base == index && step != 0)
    };
    let each_trip = scan.blocks.iter().filter(|&&block| cfg.dominates(block, scan.latch));
    let mut checks = each_trip.flat_map(|&block| &graph[block].nodes).filter_map(|&node| range_check(graph, node));
    checks
        .find(|&(index, length)| graph[index].kind == Kind::Int && moves_on(index) && !is_inside[length])
        .map(|check| check.1)
}

/// `at_most` gives the conditions under which the loop makes no more than so many trips.
fn remove_poll(
    graph: &mut Graph,
    from: &Loop,
    at_most: impl FnOnce(&mut Cursor<'_>, i64) -> Vec<Predicate>,
) -> Option<()> {
    let takes_long =
        |node: Value| matches!(graph[node].op, Op::Call { .. } | Op::Step { .. } | Op::Helper(_) | Op::NewArray(_));
    (from.is_innermost && !from.nodes(graph).any(takes_long)).then_some(())?;
    let entry = graph[from.entry(graph)?].state.filter(|&state| !graph.has_observed(state, Observed::LONG_LOOP))?;
    let state = graph.states.push(State { blame: Observed::LONG_LOOP, ..graph[entry].clone() });
    let trips = MAX_UNPOLLED_WORK / from.nodes(graph).count() as i64;

    let mut cursor = graph.at(from.preheader, graph[state].position);
    at_most(&mut cursor, trips).into_iter().for_each(|predicate| cursor.guard(predicate, state));
    for &block in &from.blocks {
        graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != Op::Poll);
    }
    Some(())
}
