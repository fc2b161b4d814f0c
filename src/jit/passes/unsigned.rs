//! Turns `bytes[i] & 0xff`, which is how Java reads an unsigned byte, into one load that extends with zeros.

use crate::code::BinaryOp;
use crate::jit::ir::{Access, Graph, Op, Value};
use crate::layout::Scalar;

/// A load of a byte, and a node that keeps only its low eight bits.
struct MaskedLoad {
    mask: Value,
    load: Value,
    access: Access,
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let nodes = graph.blocks.values().flat_map(|block| &block.nodes);
    let found: Vec<MaskedLoad> = nodes.filter_map(|&node| masked_load(graph, node)).collect();
    if found.is_empty() {
        return false;
    }
    let uses = graph.use_counts();
    for MaskedLoad { mask, load, access } in found {
        // Any other user wants the sign.
        if uses[load] == 1 {
            graph[load].op = Op::Load(Access { scalar: Access::UNSIGNED_BYTE, ..access });
            graph.replace(mask, load);
        }
    }
    true
}

fn masked_load(graph: &Graph, node: Value) -> Option<MaskedLoad> {
    let (load, 0xff) = graph.with_constant(node, BinaryOp::And)? else { return None };
    let Op::Load(access) = graph[load].op else { return None };
    (access.scalar == Scalar::Byte && !graph[node].is_vector).then_some(MaskedLoad { mask: node, load, access })
}
