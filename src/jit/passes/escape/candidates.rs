//! The allocations that might be removed, and where each is still of use.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::jit::ir::{Block, Cfg, Graph, Op, Value};
use crate::layout::Kind;

const MAX_ARRAY_LENGTH: i64 = 16;

pub(super) struct Candidates {
    allocations: FxHashSet<Value>,
    /// The candidates, and the loads that may turn out to be one, that are live into each block.
    live: SecondaryMap<Block, Vec<Value>>,
}

impl Candidates {
    /// `None` if there are none besides those that are `staying`.
    pub fn of(graph: &Graph, cfg: &Cfg, staying: &FxHashSet<Value>) -> Option<Candidates> {
        let nodes = cfg.order.iter().flat_map(|&block| &graph[block].nodes).copied();
        let allocations: FxHashSet<Value> =
            nodes.filter(|&node| is_removable(graph, node) && !staying.contains(&node)).collect();
        if allocations.is_empty() {
            return None;
        }
        let live = liveness(graph, cfg, &allocations);
        Some(Candidates { allocations, live })
    }

    pub fn contains(&self, node: Value) -> bool {
        self.allocations.contains(&node)
    }

    pub fn live_into(&self, block: Block) -> &[Value] {
        &self.live[block]
    }
}

fn is_removable(graph: &Graph, node: Value) -> bool {
    match graph[node].op {
        Op::New(_) => true,
        Op::NewArray(_) => {
            graph.integer(graph[node].args[0]).is_some_and(|length| (0..=MAX_ARRAY_LENGTH).contains(&length))
        }
        _ => false,
    }
}

fn liveness(graph: &Graph, cfg: &Cfg, allocations: &FxHashSet<Value>) -> SecondaryMap<Block, Vec<Value>> {
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        for &node in &graph[block].nodes {
            let loads_reference = matches!(graph[node].op, Op::Load(_)) && graph[node].kind == Kind::Ref;
            if allocations.contains(&node) || loads_reference && homes[graph[node].args[0]].is_some() {
                homes[node] = Some(block);
            }
        }
    }

    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let data = &graph[block];
        for input in data.nodes.iter().flat_map(|&node| graph.inputs(node)).chain(graph.exit_inputs(block)) {
            if homes[input].is_some() {
                uses.push((input, block));
            }
        }
        for &phi in &data.phis {
            for (&arg, &from) in graph[phi].args.iter().zip(&data.predecessors) {
                if homes[arg].is_some() {
                    uses.push((arg, from));
                }
            }
        }
    }

    let mut live: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    while let Some((value, block)) = uses.pop() {
        if homes[value] != Some(block) && !live[block].contains(&value) {
            live[block].push(value);
            uses.extend(graph[block].predecessors.iter().map(|&from| (value, from)));
        }
    }
    live
}
