//! Regroups sums and other associative chains of integers, so that the operands that are ready first are combined first.
//! That shortens the chain that a loop carries, and gathers its invariant terms where they can be hoisted.

use cranelift_entity::SecondaryMap;

use crate::code::BinaryOp;
use crate::jit::ir::{Block, Cfg, Graph, Node, Op, Value};

/// What changes in a loop is taken to be ready this much later than what does not.
const LOOP_DELAY: u32 = 100;

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    let cfg = Cfg::of(graph);
    let uses = graph.use_counts();
    let mut ready: SecondaryMap<Value, u32> = SecondaryMap::new();
    let mut home: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        for &phi in &graph[block].phis {
            let latest = graph[phi].args.iter().map(|&arg| ready[arg]).max().unwrap_or(0);
            let is_step = |&arg: &Value| graph.with_constant(arg, BinaryOp::Add).is_some_and(|(base, _)| base == phi);
            let is_counter = graph[phi].args.iter().any(is_step);
            // A counter runs ahead of the rest of its loop.
            let delay = if is_counter { LOOP_DELAY } else { 2 * LOOP_DELAY };
            ready[phi] = latest + if cfg.is_header(graph, block) { delay } else { 0 };
        }
        let nodes = std::mem::take(&mut graph[block].nodes);
        for &node in &nodes {
            home[node] = Some(block);
        }
        let is_link = |graph: &Graph, user: Value, arg: Value| {
            is_associative(graph, user) && graph[arg].op == graph[user].op && uses[arg] == 1 && home[arg] == Some(block)
        };
        let mut is_inner: SecondaryMap<Value, bool> = SecondaryMap::new();
        for &node in &nodes {
            for &arg in &graph[node].args {
                if is_link(graph, node, arg) {
                    is_inner[arg] = true;
                }
            }
        }
        for node in nodes {
            if !is_inner[node] && graph[node].args.iter().any(|&arg| is_inner[arg]) {
                regroup(graph, block, node, &is_inner, &mut ready);
            }
            ready[node] = graph[node].args.iter().map(|&arg| ready[arg]).max().unwrap_or(0) + latency(graph[node].op);
            graph[block].nodes.push(node);
        }
    }
    graph.nodes.len() > before
}

fn is_associative(graph: &Graph, node: Value) -> bool {
    use BinaryOp::*;
    matches!(graph[node].op, Op::Binary(Add | Mul | And | Or | Xor | Min | Max)) && !graph[node].kind.is_floating()
}

fn latency(op: Op) -> u32 {
    match op {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Result(_) => 12,
        Op::Load(_) => 4,
        Op::Binary(BinaryOp::Mul | BinaryOp::MulHigh | BinaryOp::UnsignedMulHigh) | Op::Compare(_) => 3,
        _ => 1,
    }
}

/// Gives the root of a chain new operands.
fn regroup(
    graph: &mut Graph,
    block: Block,
    root: Value,
    is_inner: &SecondaryMap<Value, bool>,
    ready: &mut SecondaryMap<Value, u32>,
) {
    debug_assert!(is_associative(graph, root));
    let mut terms = Vec::new();
    let mut pending = graph[root].args.to_vec();
    while let Some(value) = pending.pop() {
        if is_inner[value] { pending.extend(&graph[value].args) } else { terms.push(value) }
    }
    let Node { op, kind, position, .. } = graph[root];
    loop {
        terms.sort_by_key(|&term| std::cmp::Reverse(ready[term]));
        if terms.len() <= 2 {
            break;
        }
        let pair = [terms[terms.len() - 2], terms[terms.len() - 1]];
        let combined = graph.at(block, position).add(op, kind, &pair);
        ready[combined] = ready[pair[0]].max(ready[pair[1]]) + latency(op);
        terms.truncate(terms.len() - 2);
        terms.push(combined);
    }
    graph[root].args = terms.into();
}
