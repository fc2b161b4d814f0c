//! Removes what nothing uses. This is also why only the used fields of a flat value are ever loaded.

use cranelift_entity::EntitySet;

use crate::jit::ir::{Graph, Op, StateId, Value};

pub(super) fn run(graph: &mut Graph) -> bool {
    sweep(graph, |op| !op.effect().is_removable())
}

/// Once no more guards will move, loop entries need not keep their states alive. A method that calls none cannot
/// overflow the stack, and polls in its loops if it has any.
pub(super) fn run_last(graph: &mut Graph) -> bool {
    let calls =
        graph.blocks.values().flat_map(|block| &block.nodes).any(|&node| matches!(graph[node].op, Op::Call { .. }));
    sweep(graph, |op| !op.effect().is_removable() && *op != Op::LoopEntry && (calls || *op != Op::Enter))
}

/// What it removes opens nothing up for other passes.
fn sweep(graph: &mut Graph, is_root: impl Fn(&Op) -> bool) -> bool {
    let mut pending: Vec<Value> = Vec::new();
    for (block, data) in graph.blocks.iter() {
        pending.extend(data.nodes.iter().filter(|&&node| is_root(&graph[node].op)));
        pending.extend(graph.exit_inputs(block));
    }
    let mut live = EntitySet::with_capacity(graph.nodes.len());
    let mut live_states: EntitySet<StateId> = EntitySet::new();
    live_states.extend(graph.blocks.values().filter_map(|block| block.exit.state()));
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(&graph[value].args);
            pending.extend(graph.state_values(graph[value].state.filter(|&state| live_states.insert(state))));
        }
    }
    for (id, state) in graph.states.iter_mut() {
        if !live_states.contains(id) {
            state.slots.clear();
        }
    }
    for data in graph.blocks.values_mut() {
        data.phis.retain(|&phi| live.contains(phi));
        data.nodes.retain(|&node| live.contains(node));
    }
    false
}
