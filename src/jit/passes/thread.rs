//! Jump threading. An inlined `boolean` method merges 1 and 0, and its caller branches on that at once; here each path
//! goes straight to the side that it would take.

use crate::jit::ir::{Block, BlockData, Cfg, Exit, Graph, Op, Value};

pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let uses = graph.use_counts();
    let headers: Vec<Block> = cfg.order.iter().copied().filter(|&block| cfg.is_header(graph, block)).collect();
    let mut has_changed = false;
    for &block in cfg.order.iter().filter(|block| !headers.contains(block)) {
        let data = &graph[block];
        let is_private = data.phis.iter().chain(&data.nodes).all(|&value| uses[value] == 1);
        if !is_private || data.phis.len() != 1 {
            continue;
        }
        has_changed = true;
        match data.exit {
            Exit::Jump(next) if data.nodes.is_empty() && !headers.contains(&next) => forward(graph, block, next),
            Exit::Branch { condition, yes, no, .. } if data.nodes == [condition] => {
                thread(graph, block, condition, [no, yes])
            }
            _ => {}
        }
    }
    has_changed
}

/// Lets a merge that only feeds the next merge be part of it.
fn forward(graph: &mut Graph, block: Block, next: Block) {
    let phi = graph[block].phis[0];
    let edge = graph.predecessor_index(next, block);
    if !graph[next].phis.iter().any(|&later| graph[later].args[edge] == phi) {
        return;
    }
    for (index, from) in std::mem::take(&mut graph[block].predecessors).into_iter().enumerate() {
        for later in graph[next].phis.clone() {
            let through_block = graph[later].args[edge];
            let arg = if through_block == phi { graph[phi].args[index] } else { through_block };
            graph[later].args.push(arg);
        }
        graph.end(from, Exit::Jump(next));
    }
    graph.replace_exit(block, Exit::Open);
}

/// Sends each predecessor whose input decides the condition to its side. The side for false comes first.
fn thread(graph: &mut Graph, block: Block, condition: Value, sides: [Block; 2]) {
    let phi = graph[block].phis[0];
    let test = graph[condition].clone();
    if !matches!(test.op, Op::Compare(_)) || !test.args.contains(&phi) {
        return;
    }
    let mut merges = [None; 2];
    for (from, input) in graph[block].predecessors.clone().into_iter().zip(graph[phi].args.clone()) {
        let args: Vec<Value> = test.args.iter().map(|&arg| if arg == phi { input } else { arg }).collect();
        let folded = graph.at(from, test.position).fold(test.op, test.kind, &args);
        if let Some(outcome) = folded.and_then(|folded| graph.bits(folded)) {
            let side = usize::from(outcome != 0);
            let merge = *merges[side].get_or_insert_with(|| open_to_others(graph, sides[side]));
            graph.replace_exit(from, Exit::Jump(merge));
        }
    }
}

/// Moves the contents of a branch's target to a new block, which may have more predecessors.
fn open_to_others(graph: &mut Graph, target: Block) -> Block {
    debug_assert_eq!(graph[target].predecessors.len(), 1, "the target of a branch has no other predecessor");
    let nodes = std::mem::take(&mut graph[target].nodes);
    let is_cold = graph[target].is_cold;
    let merge = graph.blocks.push(BlockData { nodes, is_cold, ..BlockData::default() });
    graph.move_exit(target, merge);
    graph.end(target, Exit::Jump(merge));
    merge
}
