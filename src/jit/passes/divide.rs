//! Replaces integer division by a constant with a multiplication and shifts (Granlund and Montgomery, 1994).

use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Cursor, Graph, Op, Value};
use crate::layout::Kind;

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    let is_division = |op: Op| matches!(op, Op::Binary(BinaryOp::Div | BinaryOp::Rem));
    for block in graph.blocks.keys() {
        if !graph[block].nodes.iter().any(|&node| is_division(graph[node].op)) {
            continue;
        }
        for node in std::mem::take(&mut graph[block].nodes) {
            let op = graph[node].op;
            let divisor = if is_division(op) { graph.integer(graph[node].args[1]) } else { None };
            let Some(divisor @ (..=-2 | 2..)) = divisor else {
                graph[block].nodes.push(node);
                continue;
            };
            let dividend = graph.resolve(graph[node].args[0]);
            let mut cursor = graph.at(block, graph[node].position);
            let mut result = quotient(&mut cursor, dividend, divisor);
            if op == Op::Binary(BinaryOp::Rem) {
                let whole = cursor.with_constant(BinaryOp::Mul, result, divisor);
                result = cursor.binary(BinaryOp::Sub, dividend, whole);
            }
            graph.replace(node, result);
        }
    }
    graph.nodes.len() > before
}

fn quotient(cursor: &mut Cursor<'_>, n: Value, divisor: i64) -> Value {
    use BinaryOp::*;

    let bits: i64 = if cursor.graph[n].kind == Kind::Int { 32 } else { 64 };
    let magnitude = divisor.unsigned_abs();
    debug_assert!(magnitude > 1, "0, 1 and -1 have no multiplier");
    let log = i64::from((magnitude - 1).ilog2() + 1);
    // All ones for a negative dividend, whose quotient must round up.
    let sign = if cursor.graph.range(n).may_be_negative() {
        cursor.with_constant(Shr, n, bits - 1)
    } else {
        cursor.like(n, 0)
    };
    let result = if magnitude.is_power_of_two() {
        let bias = cursor.with_constant(UnsignedShr, sign, bits - log);
        let biased = cursor.binary(Add, n, bias);
        cursor.with_constant(Shr, biased, log)
    } else {
        let multiplier = (1u128 << (bits - 1 + log)) / u128::from(magnitude) + 1;
        let floor = if bits == 32 {
            let wide = cursor.unary(UnaryOp::ToLong, n);
            let product = cursor.with_constant(Mul, wide, multiplier as i64);
            let shifted = cursor.with_constant(Shr, product, bits - 1 + log);
            cursor.unary(UnaryOp::ToInt, shifted)
        } else {
            // The multiplier has its top bit set, so the signed product lacks one `n`.
            let high = cursor.with_constant(MulHigh, n, multiplier as i64);
            let high = cursor.binary(Add, high, n);
            cursor.with_constant(Shr, high, log - 1)
        };
        cursor.binary(Sub, floor, sign)
    };
    if divisor < 0 { cursor.unary(UnaryOp::Neg, result) } else { result }
}
