//! Turns a short choice between integers into conditional moves, where the branch is hard to predict.

use crate::jit::ir::{Block, Cfg, Effect, Exit, Graph, Op, Predicate, Value};

/// A branch whose rarer side is rarer than this predicts well enough.
const PREDICTABLE: f32 = 0.03;
/// Instructions that may be run needlessly, the moves included.
const MAX_COST: usize = 5;

/// A phi where the sides of a branch meet, and what each side gives it.
struct Choice {
    phi: Value,
    if_yes: Value,
    if_no: Value,
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let mut has_changed = false;
    for block in Cfg::of(graph).order.into_iter().rev() {
        has_changed |= convert(graph, block);
    }
    has_changed
}

/// Tells whether it has replaced the branch that ends `block`.
fn convert(graph: &mut Graph, block: Block) -> bool {
    let Exit::Branch { condition, yes, no, chance } = graph[block].exit else { return false };
    let (&Exit::Jump(merge), &Exit::Jump(other)) = (&graph[yes].exit, &graph[no].exit) else { return false };
    if merge != other {
        return false;
    }
    let yes_edge = graph.predecessor_index(merge, yes);
    let no_edge = graph.predecessor_index(merge, no);
    let choice = |&phi: &Value| Choice { phi, if_yes: graph[phi].args[yes_edge], if_no: graph[phi].args[no_edge] };
    let choices: Vec<Choice> = graph[merge].phis.iter().map(choice).collect();
    let work = [&graph[yes].nodes[..], &graph[no].nodes[..]].concat();
    if !pays(graph, &choices, &work, chance) {
        return false;
    }

    graph[block].nodes.extend(work);
    graph[yes].nodes.clear();
    graph[no].nodes.clear();
    let position = graph[condition].position;
    for Choice { phi, if_yes, if_no } in choices {
        graph[phi].args[yes_edge] = graph.at(block, position).select(Predicate::from(condition), if_yes, if_no);
    }
    graph.replace_exit(block, Exit::Jump(yes));
    graph.replace_exit(no, Exit::Open);
    true
}

/// Whether it is safe, and cheaper than the branch, to do the work of both sides and then choose.
fn pays(graph: &Graph, choices: &[Choice], work: &[Value], chance: f32) -> bool {
    let moves = || choices.iter().filter(|choice| choice.if_yes != choice.if_no);
    let is_constant = |value: Value| graph.bits(value).is_some();
    let is_trivial = work.is_empty() && moves().all(|choice| is_constant(choice.if_yes) && is_constant(choice.if_no));
    let is_cheap = |op: Op| op.effect() == Effect::Pure && !matches!(op, Op::Helper(_));
    (is_trivial || chance.min(1.0 - chance) >= PREDICTABLE)
        && work.len() + moves().count() <= MAX_COST
        && work.iter().all(|&node| is_cheap(graph[node].op))
        && moves().all(|choice| !graph[choice.if_yes].kind.is_floating())
}
