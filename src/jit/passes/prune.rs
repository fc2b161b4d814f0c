//! Removes unreachable blocks and phis that merge one value, and joins blocks that always follow each other.

use crate::jit::ir::{Block, BlockData, Cfg, Exit, Graph, Op, Value};

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let unreachable: Vec<Block> = graph.blocks.keys().filter(|&block| !cfg.is_reachable(block)).collect();
    // All of their edges go first, since they may lead to each other.
    for &block in &unreachable {
        graph.replace_exit(block, Exit::Open);
    }
    for &block in &unreachable {
        graph[block] = BlockData::default();
    }

    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for &block in &cfg.order {
            has_changed |= remove_trivial_phis(graph, block);
        }
    }

    for &block in &cfg.order {
        while let Exit::Jump(next) = graph[block].exit
            && graph[next].predecessors.len() == 1
        {
            // A loop that never repeats leaves its entry behind, which must not be taken for that of the next.
            graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != Op::LoopEntry);
            graph.move_exit(next, block);
            let absorbed = std::mem::take(&mut graph[next]);
            debug_assert!(absorbed.phis.is_empty(), "a phi with one predecessor is trivial");
            graph[block].nodes.extend(absorbed.nodes);
        }
    }
}

fn remove_trivial_phis(graph: &mut Graph, block: Block) -> bool {
    let mut changed = false;
    for index in 0..graph[block].phis.len() {
        let phi = graph[block].phis[index];
        if graph[phi].op == Op::Phi
            && let Some(only) = only_input(graph, phi)
        {
            graph.replace(phi, only);
            changed = true;
        }
    }
    let mut phis = std::mem::take(&mut graph[block].phis);
    phis.retain(|&phi| graph[phi].op == Op::Phi);
    graph[block].phis = phis;
    changed
}

/// The one value that a phi merges, apart from itself.
fn only_input(graph: &Graph, phi: Value) -> Option<Value> {
    let mut inputs = graph[phi].args.iter().map(|&arg| graph.resolve(arg)).filter(|&arg| arg != phi);
    let first = inputs.next()?;
    inputs.all(|other| other == first).then_some(first)
}
