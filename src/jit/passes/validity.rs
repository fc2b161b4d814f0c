//! Removes the tests for invalidation that cannot fail. Code is invalidated only while its thread is at a safepoint.

use cranelift_entity::EntitySet;

use crate::jit::ir::{Block, Cfg, Graph, Loop, Op, State};
use crate::layout::Kind;
use crate::runtime::Observed;

pub(super) fn run(graph: &mut Graph) -> bool {
    if graph.assumptions.is_empty() {
        return false;
    }
    let cfg = Cfg::of(graph);
    for each in cfg.loops(graph) {
        hoist(graph, &each);
    }
    remove_repeats(graph, &cfg);
    true
}

/// A loop without a safepoint needs one test, in front of it.
fn hoist(graph: &mut Graph, from: &Loop) {
    let has_test = from.nodes(graph).any(|node| graph[node].op == Op::StillValid);
    let has_safepoint = from.nodes(graph).any(|node| graph[node].op.is_safepoint());
    let entry = from.entry(graph).and_then(|entry| graph[entry].state);
    let Some(entry) = entry.filter(|_| has_test && !has_safepoint) else { return };

    let state = graph.states.push(State { blame: Observed::empty(), ..graph[entry].clone() });
    let test = graph.at(from.preheader, graph[state].position).append(Op::StillValid, Kind::Int, &[]);
    graph[test].state = Some(state);
    for &block in &from.blocks {
        graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != Op::StillValid);
    }
}

/// No call enters invalid code, so it is also known to be valid at its start.
fn remove_repeats(graph: &mut Graph, cfg: &Cfg) {
    let mut ends_valid: EntitySet<Block> = EntitySet::new();
    for &block in &cfg.order {
        let mut is_valid = graph[block].predecessors.iter().all(|&before| ends_valid.contains(before));
        graph.blocks[block].nodes.retain(|&node| match graph.nodes[node].op {
            Op::StillValid => !std::mem::replace(&mut is_valid, true),
            op => {
                is_valid &= !op.is_safepoint();
                true
            }
        });
        if is_valid {
            ends_valid.insert(block);
        }
    }
}
