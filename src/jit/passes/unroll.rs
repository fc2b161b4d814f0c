//! Unrolls short counted loops. The copies share one test, one poll, and one scaled index for each array.

use rustc_hash::FxHashMap;

use super::main_loop::StraightLoop;
use crate::jit::ir::{Effect, Graph, Node, Op, StateId, Value};

/// The nodes that an unrolled body may have.
const MAX_NODES: usize = 110;
const MAX_COPIES: usize = 4;
/// The main loop must be expected to repeat this often.
const MIN_MAIN_TRIPS: f32 = 6.0;

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    for straight in StraightLoop::all(graph) {
        let is_plain = |op: Op| op == Op::Poll || !op.is_safepoint() && !matches!(op, Op::Helper(_) | Op::Lookup(_));
        let affordable =
            (MAX_NODES / straight.nodes.len()).min((straight.counted.expected_trips / MIN_MAIN_TRIPS) as usize);
        let is_small_step = straight.counted.step.abs() <= i16::MAX.into();
        if affordable >= 2 && is_small_step && straight.nodes.iter().all(|&node| is_plain(graph[node].op)) {
            unroll(graph, &straight, 1 << affordable.min(MAX_COPIES).ilog2());
        }
    }
    graph.nodes.len() > before
}

fn unroll(graph: &mut Graph, straight: &StraightLoop, copies: i64) {
    let main = straight.add_main_loop(graph, copies, None);
    let phis = graph[straight.shape.header].phis.clone();
    let mut renamed: FxHashMap<Value, Value> = FxHashMap::from_iter([(straight.counted.counter, main.counter)]);
    for &phi in phis.iter().filter(|&&phi| phi != straight.counted.counter) {
        let carried = graph.new_phi(main.header, &[graph[phi].args[0]; 2]);
        graph[phi].args[0] = carried;
        renamed.insert(phi, carried);
    }

    let mut first: FxHashMap<Value, Value> = FxHashMap::default();
    let mut states: FxHashMap<StateId, StateId> = FxHashMap::default();
    // Where nothing is stored, the interpreter can do the earlier copies again.
    let stores =
        straight.nodes.iter().any(|&node| matches!(graph[node].op.effect(), Effect::Writes(_) | Effect::Unknown));
    for copy in 0..copies {
        if stores {
            states.clear();
        }
        for &node in straight.nodes.iter().filter(|&&node| copy == 0 || graph[node].op != Op::Poll).collect::<Vec<_>>()
        {
            let rename = |value: &mut Value| *value = renamed.get(value).copied().unwrap_or(*value);
            let mut clone: Node = graph[node].clone();
            clone.args.iter_mut().for_each(rename);
            clone.state = clone.state.map(|state| {
                *states.entry(state).or_insert_with(|| {
                    let mut state = graph[state].clone();
                    state.values_mut().for_each(rename);
                    graph.states.push(state)
                })
            });
            // Both indices are in bounds, so they differ by exactly the steps between them.
            if let (Some((stride, _)), Op::Load(access) | Op::Store(access)) =
                (straight.moving_index(graph, node), &mut clone.op)
                && let Ok(offset) =
                    i32::try_from(i64::from(access.offset) + copy * straight.counted.step * i64::from(stride))
            {
                access.offset = offset;
                clone.args[1] = *first.entry(node).or_insert(clone.args[1]);
            }
            let clone = graph.nodes.push(clone);
            graph[main.body].nodes.push(clone);
            renamed.insert(node, clone);
        }
        let next = |&phi: &Value| (phi, renamed.get(&graph[phi].args[1]).copied().unwrap_or(graph[phi].args[1]));
        let carried: Vec<_> = phis.iter().map(next).collect();
        renamed.extend(carried);
    }
    for &phi in &phis {
        let carried = graph[phi].args[0];
        graph[carried].args[1] = renamed[&phi];
    }
    straight.count(graph, &main, copies);
}
