//! Moves what does not change in a loop to its preheader: arithmetic, guards, and loads that the loop cannot overwrite.
//!
//! A load is safe only after its checks. Those of an invariant load are invariant too, so it may move as long as every
//! invariant condition on the way to it has moved. A guard that moves may fail where the loop would not have reached
//! it; the loop is then marked, and compiled without such bets.

use cranelift_entity::SecondaryMap;

use super::memory::Writes;
use crate::jit::ir::{Block, Cfg, Effect, Graph, Loop, Op, Value};

/// The invariant conditions that have stayed in the loop, on the ways to some point.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    /// Only the branch that ends this block.
    Branch(Block),
    Other,
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let mut has_changed = false;
    for each in cfg.loops(graph) {
        has_changed |= hoist(graph, &cfg, &each);
    }
    has_changed
}

fn hoist(graph: &mut Graph, cfg: &Cfg, from: &Loop) -> bool {
    let before = graph[from.preheader].nodes.len();
    let writes = Writes::of(graph, from);
    let state = from.state_for_bets(graph);
    let mut is_inside = from.definitions(graph);
    let mut checks: SecondaryMap<Block, Option<Check>> = SecondaryMap::new();
    for &block in &from.blocks {
        let mut check =
            if block == from.header { None } else { check_on_entry(graph, cfg, block, &checks, &is_inside) };
        let is_cold = graph[block].is_cold && !graph[from.header].is_cold;
        let always_runs = cfg.dominates(block, from.latch);
        for node in std::mem::take(&mut graph[block].nodes) {
            let op = graph[node].op;
            let is_blocked = check.is_some();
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
                if is_invariant && (is_guard || op.effect().is_repeatable()) {
                    check = Some(Check::Other);
                }
                graph[block].nodes.push(node);
            }
        }
        checks[block] = check;
    }
    graph[from.preheader].nodes.len() > before
}

/// What has stayed on the ways into a block, given what has stayed up to the end of each earlier one.
fn check_on_entry(
    graph: &Graph,
    cfg: &Cfg,
    block: Block,
    checks: &SecondaryMap<Block, Option<Check>>,
    is_inside: &SecondaryMap<Value, bool>,
) -> Option<Check> {
    let above = cfg.dominator(block)?;
    let ways = &graph[block].predecessors;
    let is_decided_there = ways.len() == 1 && graph[above].exit.args().iter().any(|&arg| !is_inside[arg]);
    // What holds where ways meet has been checked on each of them. The sides of one branch show nothing.
    let is_checked_on_each = ways.iter().all(|&way| checks[way].is_some())
        && ways.iter().any(|&way| checks[way] != Some(Check::Branch(above)));
    match checks[above] {
        None if is_decided_there => Some(Check::Branch(above)),
        None if !is_checked_on_each => None,
        _ => Some(Check::Other),
    }
}
