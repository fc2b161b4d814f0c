//! Turns a short choice between integers into conditional moves, where the branch is hard to predict.

use crate::jit::ir::{Block, Cfg, Effect, Exit, Graph, Op, Predicate};

/// A branch whose rarer side is rarer than this predicts well enough.
const PREDICTABLE: f32 = 0.03;
/// Instructions that may be run needlessly, the moves included.
const MAX_COST: usize = 5;

pub(super) fn run(graph: &mut Graph) -> bool {
    Cfg::of(graph).order.into_iter().rev().filter_map(|block| convert(graph, block)).count() > 0
}

fn convert(graph: &mut Graph, block: Block) -> Option<()> {
    let Exit::Branch { condition, yes, no, chance } = graph[block].exit else { return None };
    let (&Exit::Jump(merge), &Exit::Jump(other)) = (&graph[yes].exit, &graph[no].exit) else { return None };
    (merge == other).then_some(())?;
    let edges = [yes, no].map(|side| graph.predecessor_index(merge, side));
    let choices: Vec<_> = graph[merge].phis.iter().map(|&phi| (phi, edges.map(|edge| graph[phi].args[edge]))).collect();
    let differing = || choices.iter().map(|choice| choice.1).filter(|[a, b]| a != b);
    let work = [graph[yes].nodes.clone(), graph[no].nodes.clone()].concat();

    let is_trivial = work.is_empty() && differing().flatten().all(|value| graph.bits(value).is_some());
    let is_cheap = |op: Op| op.effect() == Effect::Pure && !matches!(op, Op::Helper(_));
    let pays = (is_trivial || chance.min(1.0 - chance) >= PREDICTABLE)
        && work.len() + differing().count() <= MAX_COST
        && work.iter().all(|&node| is_cheap(graph[node].op))
        && differing().all(|[a, _]| !graph[a].kind.is_floating());
    pays.then_some(())?;

    graph[block].nodes.extend(work);
    [yes, no].into_iter().for_each(|side| graph[side].nodes.clear());
    for (phi, [a, b]) in choices {
        let position = graph[condition].position;
        graph[phi].args[edges[0]] = graph.at(block, position).select(Predicate::from(condition), a, b);
    }
    graph.replace_exit(block, Exit::Jump(yes));
    graph.replace_exit(no, Exit::Open);
    Some(())
}
