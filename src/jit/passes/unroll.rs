//! Unrolls short counted loops. The copies share one test, one poll, and one scaled index for each array.

use rustc_hash::FxHashMap;

use super::main_loop::{MovingIndex, StraightLoop};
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

    // The scaled index of each access in the first copy.
    let mut first: FxHashMap<Value, Value> = FxHashMap::default();
    let mut states: FxHashMap<StateId, StateId> = FxHashMap::default();
    // Where nothing is stored, the interpreter can do the earlier copies again.
    let stores =
        straight.nodes.iter().any(|&node| matches!(graph[node].op.effect(), Effect::Writes(_) | Effect::Unknown));
    for copy in 0..copies {
        if stores {
            states.clear();
        }
        for &node in &straight.nodes {
            if copy > 0 && graph[node].op == Op::Poll {
                continue;
            }
            let mut clone: Node = graph[node].clone();
            for arg in &mut clone.args {
                *arg = current(&renamed, *arg);
            }
            if let Some(state) = &mut clone.state {
                *state = *states.entry(*state).or_insert_with(|| copy_state(graph, *state, &renamed));
            }
            // Both indices are in bounds, so they differ by exactly the steps between them.
            if let (Some(MovingIndex { stride, .. }), Op::Load(access) | Op::Store(access)) =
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
        // The phis all change at once, since one may read another.
        let carried: Vec<_> = phis.iter().map(|&phi| (phi, current(&renamed, graph[phi].args[1]))).collect();
        renamed.extend(carried);
    }
    for &phi in &phis {
        let carried = graph[phi].args[0];
        graph[carried].args[1] = renamed[&phi];
    }
    straight.count(graph, &main, copies);
}

/// What stands for a value of the old loop in the copy that is being made.
fn current(renamed: &FxHashMap<Value, Value>, value: Value) -> Value {
    renamed.get(&value).copied().unwrap_or(value)
}

fn copy_state(graph: &mut Graph, state: StateId, renamed: &FxHashMap<Value, Value>) -> StateId {
    let mut copy = graph[state].clone();
    for value in copy.values_mut() {
        *value = current(renamed, *value);
    }
    graph.states.push(copy)
}
