//! Turns `bytes[i] & 0xff`, which is how Java reads an unsigned byte, into one load that extends with zeros.

use crate::code::BinaryOp;
use crate::jit::ir::{Access, Graph, Op, Value};
use crate::layout::Scalar;

pub(super) fn run(graph: &mut Graph) -> bool {
    let nodes = graph.blocks.values().flat_map(|block| &block.nodes).filter(|&&node| !graph[node].is_vector);
    let masked_load = |&node: &Value| {
        let (load, mask) = graph.with_constant(node, BinaryOp::And)?;
        match graph[load].op {
            Op::Load(access) if access.scalar == Scalar::Byte && mask == 0xff => Some((node, load, access)),
            _ => None,
        }
    };
    let mut found: Vec<(Value, Value, Access)> = nodes.filter_map(masked_load).collect();
    if found.is_empty() {
        return false;
    }
    let uses = graph.use_counts();
    found.retain(|&(_, load, _)| uses[load] == 1);
    for (mask, load, access) in found {
        // A boolean is loaded as an unsigned byte.
        graph[load].op = Op::Load(Access { scalar: Scalar::Boolean, ..access });
        graph.replace(mask, load);
    }
    true
}
