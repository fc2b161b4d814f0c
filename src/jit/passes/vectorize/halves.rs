//! Vectorizes across like byte fields as well, such as the channels of a pixel.
//!
//! The low 16 bits of a sum or a product depend only on the low 16 bits of its operands. So where two fields are
//! computed alike, and only those bits are stored, one lane can compute both: bytes 0 and 2 of each element in one
//! vector, and bytes 1 and 3 in another.

use super::Vectorizer;
use super::elements::StoredLeaf;
use crate::code::BinaryOp;
use crate::jit::ir::{Op, Value};
use crate::layout::Kind;

const LOW_BYTES: i64 = 0x00ff_00ff;
/// Expressions share their operands, so this also bounds the search.
const MAX_DEPTH: u32 = 8;

/// Where two stored bytes come from.
#[derive(Clone, Copy)]
struct ByteSource {
    pair: [Value; 2],
    /// The bit of both values at which the bytes start.
    shift: i64,
}

impl Vectorizer<'_> {
    /// Whole elements of four bytes, if all four are stored and are computed alike.
    pub(super) fn assemble_bytes_in_halves(&mut self, stored: &[StoredLeaf]) -> Option<Value> {
        let byte = |at: i64| {
            let leaf = stored.iter().find(|leaf| leaf.part.shift == at * 8 && leaf.part.bits == 8)?;
            Some(leaf.value)
        };
        let even = self.source_of_bytes([byte(0)?, byte(2)?]);
        let odd = self.source_of_bytes([byte(1)?, byte(3)?]);
        if !self.are_alike(even.pair, MAX_DEPTH) || !self.are_alike(odd.pair, MAX_DEPTH) {
            return None;
        }
        let even = self.place_bytes(even, 0);
        let odd = self.place_bytes(odd, 8);
        Some(self.binary(BinaryOp::Or, even, odd))
    }

    /// The two bytes at bit `to` of each half, with zeros beside them.
    fn place_bytes(&mut self, source: ByteSource, to: i64) -> Value {
        let both = self.halves(source.pair);
        let direction = if source.shift < to { BinaryOp::Shl } else { BinaryOp::UnsignedShr };
        let distance = (source.shift - to).abs();
        let moved = self.shift_halves(direction, both, distance);
        // A shift by a whole byte has cleared the other one.
        if distance == 8 { moved } else { self.with_constant(BinaryOp::And, moved, LOW_BYTES << to) }
    }

    fn source_of_bytes(&self, pair: [Value; 2]) -> ByteSource {
        let pair = pair.map(|value| self.unnarrowed(value, 8));
        let shifted = |value: Value| {
            let either =
                [BinaryOp::Shr, BinaryOp::UnsignedShr].into_iter().find_map(|op| self.graph.with_constant(value, op));
            either.filter(|(_, by)| (0..=8).contains(by) && self.straight.counted.is_inside[value])
        };
        match pair.map(shifted) {
            [Some((a, by)), Some((b, same))] if by == same => ByteSource { pair: [a, b], shift: by },
            _ => ByteSource { pair, shift: 0 },
        }
    }

    /// The elements and the bit at which the first byte starts, if these are unsigned bytes half an element apart.
    fn byte_pair(&self, pair: [Value; 2]) -> Option<(Value, i64)> {
        let [a, b] = [self.unsigned_load(pair[0])?, self.unsigned_load(pair[1])?];
        let low = self.part(a)?;
        let high = self.part(b)?;
        let is_pair =
            self.elements[&a] == self.elements[&b] && low.bits == 8 && high.bits == 8 && high.shift == low.shift + 16;
        is_pair.then(|| (self.elements[&a], low.shift))
    }

    /// The operation and the pairs of operands, if both values are the same operation that carries only upward.
    fn common_operation(&self, [a, b]: [Value; 2]) -> Option<(BinaryOp, [[Value; 2]; 2])> {
        use BinaryOp::*;

        let (x, y) = (&self.graph[a], &self.graph[b]);
        let is_inside = &self.straight.counted.is_inside;
        let Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)) = x.op else { return None };
        let is_leaf = |value| self.unsigned_load(value).is_some();
        if y.op != x.op || !is_inside[a] || !is_inside[b] || is_leaf(a) || is_leaf(b) {
            return None;
        }
        let is_crossed = op != Sub
            && x.args[0] != y.args[0]
            && x.args[1] != y.args[1]
            && (x.args[0] == y.args[1] || x.args[1] == y.args[0]);
        let (left, right) = if is_crossed { (y.args[1], y.args[0]) } else { (y.args[0], y.args[1]) };
        Some((op, [[x.args[0], left], [x.args[1], right]]))
    }

    fn are_alike(&self, pair: [Value; 2], depth: u32) -> bool {
        let operands_are_alike =
            |(_, operands): (_, [[Value; 2]; 2])| operands.iter().all(|&pair| self.are_alike(pair, depth - 1));
        pair[0] == pair[1]
            || pair.iter().all(|&value| !self.straight.counted.is_inside[value])
            || self.byte_pair(pair).is_some()
            || depth > 0 && self.common_operation(pair).is_some_and(operands_are_alike)
    }

    /// The low 16 bits of two values, in the two halves of each lane.
    fn halves(&mut self, pair: [Value; 2]) -> Value {
        if let Some((elements, shift)) = self.byte_pair(pair) {
            return match shift {
                0 => self.with_constant(BinaryOp::And, elements, LOW_BYTES),
                _ => self.shift_halves(BinaryOp::UnsignedShr, elements, shift),
            };
        } else if let Some((op, operands)) = self.common_operation(pair).filter(|_| self.is_worth_splitting(pair)) {
            let operands = operands.map(|pair| self.halves(pair));
            return self.body().vector(Op::InHalves(op), Kind::Int, &operands);
        }
        let [low, high] = pair.map(|value| self.vector(value));
        let low = self.with_constant(BinaryOp::And, low, 0xffff);
        let high = self.with_constant(BinaryOp::Shl, high, 16);
        self.binary(BinaryOp::Or, low, high)
    }

    /// One value in both halves takes three steps to make, unless it follows in one from what is there already.
    fn is_worth_splitting(&self, [a, b]: [Value; 2]) -> bool {
        a != b || self.graph[a].args.iter().any(|&arg| !self.straight.counted.is_inside[arg])
    }

    fn shift_halves(&mut self, op: BinaryOp, vector: Value, by: i64) -> Value {
        let count = self.body().int(by as i32);
        if by == 0 { vector } else { self.body().vector(Op::InHalves(op), Kind::Int, &[vector, count]) }
    }
}
