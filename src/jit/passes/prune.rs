//! Removes unreachable blocks and phis that merge one value, and joins blocks that always follow each other.

use crate::jit::ir::{Block, BlockData, Cfg, Exit, Graph, Op};

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    let unreachable: Vec<Block> = graph.blocks.keys().filter(|&block| !cfg.is_reachable(block)).collect();
    unreachable.iter().for_each(|&block| graph.replace_exit(block, Exit::Open));
    unreachable.iter().for_each(|&block| graph[block] = BlockData::default());

    while cfg.order.iter().fold(false, |changed, &block| remove_trivial_phis(graph, block) | changed) {}

    for &block in &cfg.order {
        while let Exit::Jump(next) = graph[block].exit
            && graph[next].predecessors.len() == 1
        {
            // A loop that never repeats leaves its entry behind, which must not be taken for that of the next.
            graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != Op::LoopEntry);
            graph.move_exit(next, block);
            let absorbed = std::mem::take(&mut graph[next]);
            graph[block].nodes.extend(absorbed.nodes);
        }
    }
}

fn remove_trivial_phis(graph: &mut Graph, block: Block) -> bool {
    let mut changed = false;
    for index in 0..graph[block].phis.len() {
        let phi = graph[block].phis[index];
        let mut others = graph[phi].args.iter().map(|&arg| graph.resolve(arg)).filter(|&arg| arg != phi);
        let only = others.next().filter(|&first| graph[phi].op == Op::Phi && others.all(|other| other == first));
        drop(others);
        if let Some(only) = only {
            graph.replace(phi, only);
            changed = true;
        }
    }
    let mut phis = std::mem::take(&mut graph[block].phis);
    phis.retain(|&phi| graph[phi].op == Op::Phi);
    graph[block].phis = phis;
    changed
}
