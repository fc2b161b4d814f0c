//! What selection, which goes backwards, must know about the graph in advance.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::code::BinaryOp;
use crate::jit::backend::order::Order;
use crate::jit::ir::{Block, Effect, Graph, Op, Value};
use crate::layout::{Kind, Scalar};

/// A stretch of one block in which memory does not change, so that a load may be done anywhere in it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Epoch(u32);

pub struct Facts {
    pub uses: SecondaryMap<Value, u32>,
    pub epoch_before: SecondaryMap<Value, Epoch>,
    pub epoch_at_exit: SecondaryMap<Block, Epoch>,
    /// References that stay in the 32 bits in which they were loaded.
    pub narrow: EntitySet<Value>,
    /// Values that only states need, and that deoptimization works out by itself.
    pub derived: EntitySet<Value>,
    /// Stores into an object that no safepoint has followed, which need no barrier.
    pub initializing: EntitySet<Value>,
    /// The `Result` nodes of each call or step.
    pub results: FxHashMap<Value, Vec<Value>>,
}

impl Facts {
    pub fn of(graph: &Graph, order: &Order) -> Facts {
        let mut facts = Facts {
            uses: graph.use_counts(),
            epoch_before: SecondaryMap::with_capacity(graph.nodes.len()),
            epoch_at_exit: SecondaryMap::new(),
            narrow: narrow_references(graph, &order.blocks),
            derived: derived_values(graph, &order.blocks),
            initializing: EntitySet::new(),
            results: FxHashMap::default(),
        };
        let mut epoch = Epoch(0);
        for &block in &order.blocks {
            epoch.0 += 1;
            let mut fresh = None;
            for &node in &graph[block].nodes {
                let (op, first) = (graph[node].op, graph[node].args.first().copied());
                facts.epoch_before[node] = epoch;
                if op.is_safepoint() || matches!(op.effect(), Effect::Writes(_) | Effect::Unknown) {
                    epoch.0 += 1;
                }
                match op {
                    Op::Store(_) if first == fresh => drop(facts.initializing.insert(node)),
                    Op::Result(_) => facts.results.entry(graph[node].args[0]).or_default().push(node),
                    _ if op.is_safepoint() => fresh = graph.is_allocation(node).then_some(node),
                    _ => {}
                }
            }
            facts.epoch_at_exit[block] = epoch;
        }
        facts
    }
}

/// An address can scale a narrow reference, unless it needs its one index for an element.
fn narrow_references(graph: &Graph, blocks: &[Block]) -> EntitySet<Value> {
    let nodes = || blocks.iter().flat_map(|&block| &graph[block].nodes).copied();
    let phis = || blocks.iter().flat_map(|&block| &graph[block].phis).copied();
    let mut narrow = EntitySet::new();
    narrow.extend(phis().filter(|&phi| graph[phi].kind == Kind::Ref));
    narrow.extend(nodes().filter(|&node| matches!(graph[node].op, Op::Load(access) if access.scalar == Scalar::Ref)));
    for node in nodes() {
        if let (Op::Load(_), &[array, _]) | (Op::Store(_), &[array, _, _]) = (graph[node].op, &graph[node].args[..]) {
            narrow.remove(array);
        }
    }
    loop {
        let is_wide = |arg: &Value| !narrow.contains(*arg) && graph.bits(*arg).is_none();
        let mixed: Vec<Value> =
            phis().filter(|&phi| narrow.contains(phi) && graph[phi].args.iter().any(is_wide)).collect();
        if mixed.is_empty() {
            return narrow;
        }
        for phi in mixed {
            narrow.remove(phi);
        }
    }
}

/// These follow from one other value or are a comparison's -1, 0 or 1, so deriving them keeps no more values alive.
fn derived_values(graph: &Graph, blocks: &[Block]) -> EntitySet<Value> {
    let mut needed = EntitySet::with_capacity(graph.nodes.len());
    for &block in blocks {
        needed.extend(graph[block].phis.iter().flat_map(|&phi| &graph[phi].args).copied());
        needed.extend(graph[block].exit.args().iter().copied());
    }
    let mut derived = EntitySet::new();
    for &node in blocks.iter().rev().flat_map(|&block| graph[block].nodes.iter().rev()) {
        let data = &graph[node];
        let is_simple = match data.op {
            Op::Binary(BinaryOp::Compare | BinaryOp::CompareNanGreater) | Op::Unary(_) => true,
            Op::Binary(_) => graph.bits(data.args[1]).is_some(),
            _ => false,
        };
        if is_simple && !data.is_vector && !needed.contains(node) {
            derived.insert(node);
        } else {
            needed.extend(data.args.iter().copied());
        }
    }
    derived
}
