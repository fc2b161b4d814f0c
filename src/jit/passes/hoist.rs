//! Moves what does not change in a loop to its preheader: arithmetic, guards, and loads that the loop cannot overwrite.
//!
//! A load is safe only after its checks. Those of an invariant load are invariant too, so it may move as long as every
//! invariant condition on the way to it has moved. A guard that moves may fail where the loop would not have reached
//! it; the loop is then marked, and compiled without such bets.

use cranelift_entity::SecondaryMap;

use super::memory::Writes;
use crate::jit::ir::{Block, Cfg, Effect, Graph, Loop, Op};

pub(super) fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    cfg.loops(graph).iter().for_each(|each| hoist(graph, &cfg, each));
}

fn hoist(graph: &mut Graph, cfg: &Cfg, from: &Loop) {
    let (writes, state) = (Writes::of(graph, from), from.state_for_bets(graph));
    let mut is_inside = from.definitions(graph);
    let mut has_passed_check: SecondaryMap<Block, bool> = SecondaryMap::new();
    for &block in &from.blocks {
        let mut is_blocked = cfg.dominator(block).filter(|_| block != from.header).is_some_and(|above| {
            let is_decided_there = graph[block].predecessors.len() == 1;
            has_passed_check[above] || is_decided_there && graph[above].exit.args().iter().any(|&arg| !is_inside[arg])
        });
        let (is_cold, always_runs) =
            (graph[block].is_cold && !graph[from.header].is_cold, cfg.dominates(block, from.latch));
        for node in std::mem::take(&mut graph[block].nodes) {
            let op = graph[node].op;
            let is_invariant = graph[node].args.iter().all(|&arg| !is_inside[arg]);
            let is_guard = matches!(op, Op::Guard { .. });
            let may_move = match (op, op.effect()) {
                (_, Effect::Pure) => true,
                (_, Effect::Checked) => !is_blocked,
                (Op::Load(access), Effect::Reads) => !is_blocked && !writes.clobber(access.area),
                _ => is_guard && !is_blocked && always_runs && state.is_some(),
            };
            if is_invariant && may_move && !is_cold {
                graph[node].state = state.filter(|_| is_guard);
                graph[from.preheader].nodes.push(node);
                is_inside[node] = false;
            } else {
                // What stays although it is invariant would hide the conditions that are built on it.
                is_blocked |= is_invariant && (is_guard || op.effect().is_repeatable());
                graph[block].nodes.push(node);
            }
        }
        has_passed_check[block] = is_blocked;
    }
}
