//! Moves loads next to their uses where there are more of them than registers.
//!
//! A flat value is loaded whole before any of it is used, so `a[i] == b[i]` on wide values would spill most fields.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::jit::ir::{Effect, Graph, Op, Value};

/// Up to this many loads are better early, where their latencies overlap.
const MAX_EARLY_LOADS: usize = 12;

pub(super) fn run(graph: &mut Graph) -> bool {
    let is_load = |node: &Value| matches!(graph[*node].op, Op::Load(_)) && graph[*node].op.effect().is_removable();
    // Nodes only move later, and guards not at all, so each load stays behind its checks.
    let is_free = |node: &Value| {
        is_load(node) || graph[*node].op.effect() == Effect::Pure || matches!(graph[*node].op, Op::Guard { .. })
    };
    let mut uses = None;
    let mut changes = Vec::new();
    for (block, data) in graph.blocks.iter() {
        let mut start = 0;
        for stretch in data.nodes.chunk_by(|a, b| is_free(a) && is_free(b)) {
            if stretch.iter().filter(|node| is_load(node)).count() > MAX_EARLY_LOADS {
                let uses = uses.get_or_insert_with(|| graph.use_counts());
                changes.push((block, start, depth_first(graph, stretch, uses)));
            }
            start += stretch.len();
        }
    }
    for (block, start, nodes) in changes {
        graph[block].nodes[start..][..nodes.len()].copy_from_slice(&nodes);
    }
    false
}

/// The same nodes, with each one whose only use is among them just before that use.
fn depth_first(graph: &Graph, stretch: &[Value], uses: &SecondaryMap<Value, u32>) -> Vec<Value> {
    let all: FxHashSet<Value> = stretch.iter().copied().collect();
    let operands = stretch.iter().flat_map(|&node| &graph[node].args);
    let sinks: FxHashSet<Value> = operands.copied().filter(|arg| uses[*arg] == 1 && all.contains(arg)).collect();
    let mut pending: Vec<Value> = stretch.iter().copied().filter(|node| !sinks.contains(node)).collect();
    let mut reversed = Vec::new();
    while let Some(node) = pending.pop() {
        reversed.push(node);
        pending.extend(graph[node].args.iter().filter(|arg| sinks.contains(arg)));
    }
    debug_assert_eq!(reversed.len(), stretch.len(), "each node is placed once");
    reversed.reverse();
    reversed
}
