//! Takes the safepoint poll out of an inner loop that is sure to end soon.
//!
//! Every other thread may be waiting for this one, so "soon" is by the clock, on a slow machine whose caches are cold.
//! A guard in front of the loop bounds its trips; if that fails, the loop is compiled again with its poll.

use super::counted::Counted;
use super::ranges::range_check;
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::jit::ir::{Cfg, Graph, Interval, Loop, Op, State, Test, Value};
use crate::layout::Kind;
use crate::runtime::Observed;

/// Times are in cycles at 3 GHz. This is 10 ms.
const MAX_UNPOLLED_TIME: i64 = 30_000_000;
/// An access that misses all caches and the TLB, or takes a line from another core.
const MISS: i64 = 300;
const DIVISION: i64 = 20;
/// Memory that is read in order comes at this rate, even where its pages are new.
const BYTES_PER_CYCLE: i64 = 2;
/// A table that is indexed within this many bytes soon lies in the cache.
const CACHED_BYTES: i64 = 32 << 10;

/// What makes a loop end.
enum Bound {
    Counted(Counted),
    /// The range check of a search such as `while (text[i] != ' ') i++`.
    Scan {
        index: Value,
        step: i64,
        length: Value,
    },
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let mut has_changed = false;
    for each in cfg.loops(graph).iter().filter(|each| each.is_innermost) {
        has_changed |= remove_poll(graph, &cfg, each).is_some();
    }
    has_changed
}

fn remove_poll(graph: &mut Graph, cfg: &Cfg, from: &Loop) -> Option<()> {
    let entry = graph[from.entry(graph)?].state.filter(|&state| !graph.has_observed(state, Observed::LONG_LOOP))?;
    let bound = Counted::of(graph, cfg, from).map(Bound::Counted).or_else(|| scan(graph, cfg, from))?;
    let trips = MAX_UNPOLLED_TIME / time_of_trip(graph, from, &bound)?;

    let state = graph.states.push(State { blame: Observed::LONG_LOOP, ..graph[entry].clone() });
    let mut cursor = graph.at(from.preheader, graph[state].position);
    match bound {
        Bound::Counted(counted) => {
            let distance = counted.distance(&mut cursor);
            let (_, last) = counted.extremes(&mut cursor);
            let is_short = cursor.compare_with(Condition::Less, distance, trips * counted.step.abs());
            let ends = counted.does_not_wrap(&mut cursor, last);
            cursor.guard(is_short, state);
            cursor.guard(ends, state);
        }
        Bound::Scan { length, .. } => {
            let trips = cursor.int(trips as i32);
            let is_short = cursor.test(Test::Below, length, trips);
            cursor.guard(is_short, state);
        }
    }
    for &block in &from.blocks {
        graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != Op::Poll);
    }
    Some(())
}

fn scan(graph: &Graph, cfg: &Cfg, search: &Loop) -> Option<Bound> {
    let is_inside = search.definitions(graph);
    let on_each_trip = search.blocks.iter().filter(|&&block| cfg.dominates(block, search.latch));
    on_each_trip.flat_map(|&block| &graph[block].nodes).find_map(|&node| {
        let (index, length) = range_check(graph, node)?;
        if !graph[search.header].phis.contains(&index) || graph[index].kind != Kind::Int {
            return None;
        }
        let (base, step) = graph.with_constant(graph[index].args[1], BinaryOp::Add)?;
        (base == index && step != 0 && !is_inside[length]).then_some(Bound::Scan { index, step, length })
    })
}

/// The longest that a trip may take; `None` if there is no telling.
fn time_of_trip(graph: &Graph, of_loop: &Loop, bound: &Bound) -> Option<i64> {
    let is_inside = of_loop.definitions(graph);
    let (counter, step) = match *bound {
        Bound::Counted(ref counted) => (counted.counter, counted.step),
        Bound::Scan { index, step, .. } => (index, step),
    };
    let follows_counter = |index: Value| {
        let node = &graph[index];
        let is_offset = |at: usize| node.args[at] == counter && !is_inside[node.args[1 - at]];
        index == counter || matches!(node.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub)) && (0..2).any(is_offset)
    };
    // The leaves of one element, or the fields of one object, come together.
    let mut addresses: Vec<&[Value]> = Vec::new();
    let mut time = 0;
    for node in of_loop.nodes(graph).map(|node| &graph[node]) {
        let address = match node.op {
            Op::Load(_) => &node.args[..],
            Op::Store(_) => &node.args[..node.args.len() - 1],
            op => {
                time += time_of(op)?;
                continue;
            }
        };
        time += 1;
        if addresses.contains(&address) || address.iter().all(|&part| !is_inside[part]) {
            continue;
        }
        addresses.push(address);
        time += match *address {
            [object] if graph.is_allocation(object) => 0,
            [array, offset] if !is_inside[array] => match graph[offset].op {
                Op::Scale(stride) if follows_counter(graph[offset].args[0]) => {
                    (step.abs() * i64::from(stride) / BYTES_PER_CYCLE).min(MISS)
                }
                Op::Scale(stride) if is_within_cache(graph.range(graph[offset].args[0]), stride) => 0,
                _ => MISS,
            },
            _ => MISS,
        };
    }
    Some(time.max(1))
}

fn is_within_cache(indices: Interval, stride: u32) -> bool {
    (indices.high - indices.low) * i64::from(stride) <= CACHED_BYTES
}

/// For all but loads and stores.
fn time_of(op: Op) -> Option<i64> {
    match op {
        Op::Call { .. } | Op::Step { .. } | Op::Helper(_) | Op::NewArray(_) => None,
        Op::Atomic(..) | Op::Fence { .. } | Op::MonitorEnter | Op::MonitorExit | Op::Lookup(_) => Some(MISS),
        Op::New(class) => Some(class.shape().instance_size() as i64 / BYTES_PER_CYCLE),
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => Some(DIVISION),
        _ => Some(1),
    }
}
