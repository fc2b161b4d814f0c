//! Loads and stores of several elements, and the leaves inside them.

use std::collections::BTreeMap;

use super::{Vectorizer, index_at};
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Access, Area, Op, Value};
use crate::layout::{Kind, Scalar};

/// A load or a store of the scalar loop.
#[derive(Clone, Copy)]
pub(super) struct Part {
    access: Access,
    array: Value,
    index: Value,
    stride: u32,
    /// Where the leaf starts in its element, and its size, in bits.
    pub shift: i64,
    pub bits: i64,
}

impl Part {
    fn is_whole(&self) -> bool {
        self.access.scalar.size() == self.stride
    }

    /// The access to the whole element.
    fn whole(&self) -> Access {
        let scalar = match self.stride {
            _ if self.is_whole() => self.access.scalar,
            2 => Scalar::Char,
            _ => Scalar::Int,
        };
        let area = if self.is_whole() { self.access.area } else { self.access.area.widened() };
        Access { scalar, offset: self.access.offset - self.shift as i32 / 8, area }
    }
}

impl Vectorizer<'_> {
    pub(super) fn part(&self, node: Value) -> Option<Part> {
        let (Op::Load(access) | Op::Store(access)) = self.graph[node].op else { return None };
        let (stride, index) =
            self.straight.moving_index(self.graph, node).filter(|_| self.straight.counted.is_inside[node])?;
        let shift = if let Area::ValueElements { offset, .. } = access.area { i64::from(offset) * 8 } else { 0 };
        Some(Part {
            access,
            array: self.graph[node].args[0],
            index,
            stride,
            shift,
            bits: i64::from(access.scalar.size()) * 8,
        })
    }

    fn address(&mut self, part: Part) -> [Value; 2] {
        let (straight, counter) = (self.straight, self.main.counter);
        let index = index_at(&mut self.body(), straight, part.index, counter);
        [part.array, self.body().scale(index, part.stride)]
    }

    fn load_elements(&mut self, part: Part) -> Value {
        let (address, whole) = (self.address(part), part.whole());
        self.body().vector(Op::Load(whole), whole.scalar.kind(), &address)
    }

    /// Emits the loads and stores in their order. Neighbours that touch one element become one access.
    pub(super) fn access_memory(&mut self) {
        let parts: Vec<(Value, Part)> =
            self.plan.accesses.iter().filter_map(|&node| Some((node, self.part(node)?))).collect();
        let is_load = |node: Value| matches!(self.graph[node].op, Op::Load(_));
        let groups = parts.chunk_by(|(a, x), (b, y)| {
            is_load(*a) == is_load(*b) && (x.array, x.index) == (y.array, y.index) && x.shift != y.shift
        });
        for (group, is_load) in groups.map(|group| (group, is_load(group[0].0))).collect::<Vec<_>>() {
            if is_load {
                let elements = self.load_elements(group[0].1);
                self.elements.extend(group.iter().map(|&(load, _)| (load, elements)));
            } else {
                // Of two stores to one leaf, the later wins.
                let by_leaf = group.iter().map(|&(store, part)| (part.shift, (part, self.graph[store].args[2])));
                let stored: Vec<_> = BTreeMap::from_iter(by_leaf).into_values().collect();
                let (elements, address) = (self.assemble(&stored), self.address(group[0].1));
                self.body().append(Op::Store(group[0].1.whole()), Kind::Int, &[address[0], address[1], elements]);
            }
        }
    }

    /// The load, if this is one that is masked to its own width.
    pub(super) fn unsigned_load(&self, value: Value) -> Option<Value> {
        let (load, mask) = self.graph.with_constant(value, BinaryOp::And)?;
        self.part(load).filter(|part| part.bits < 32 && mask == (1 << part.bits) - 1).map(|_| load)
    }

    pub(super) fn leaf(&mut self, load: Value, is_masked: bool) -> Value {
        let (elements, part) = (self.elements[&load], self.part(load).expect("the plan has checked each load"));
        let is_unsigned = is_masked || matches!(part.access.scalar, Scalar::Boolean | Scalar::Char);
        if part.is_whole() && !is_masked {
            elements
        } else {
            self.bit_field(elements, part.shift, part.bits, is_unsigned)
        }
    }

    pub(super) fn bit_field(&mut self, vector: Value, shift: i64, bits: i64, is_unsigned: bool) -> Value {
        if !is_unsigned {
            let at_top = self.with_constant(BinaryOp::Shl, vector, 32 - shift - bits);
            return self.with_constant(BinaryOp::Shr, at_top, 32 - bits);
        }
        let at_bottom = self.with_constant(BinaryOp::UnsignedShr, vector, shift);
        if shift + bits == 32 { at_bottom } else { self.with_constant(BinaryOp::And, at_bottom, (1 << bits) - 1) }
    }

    /// A stored value without the narrowing that its store does anyway.
    pub(super) fn unnarrowed(&self, value: Value, bits: i64) -> Value {
        match (self.graph[value].op, bits) {
            _ if !self.straight.counted.is_inside[value] => value,
            (Op::Unary(UnaryOp::ToByte), 8) | (Op::Unary(UnaryOp::ToChar | UnaryOp::ToShort), 16) => {
                self.graph[value].args[0]
            }
            _ => value,
        }
    }

    /// Whole elements from their leaves. A leaf that is not stored keeps what it holds.
    fn assemble(&mut self, stored: &[(Part, Value)]) -> Value {
        let first = stored[0].0;
        if first.is_whole() {
            return self.vector(self.unnarrowed(stored[0].1, first.bits));
        } else if let Some(elements) = self.assemble_bytes_in_halves(stored) {
            return elements;
        }
        let mask = |part: &Part| ((1i64 << part.bits) - 1) << part.shift;
        let kept = !stored.iter().fold(0, |all, (part, _)| all | mask(part)) & ((1 << (first.stride * 8)) - 1);
        let mut elements = (kept != 0).then(|| {
            let old = self.load_elements(first);
            self.with_constant(BinaryOp::And, old, kept)
        });
        for &(part, value) in stored {
            let leaf = self.vector(self.unnarrowed(value, part.bits));
            let leaf = self.with_constant(BinaryOp::Shl, leaf, part.shift);
            let leaf =
                if part.shift + part.bits == 32 { leaf } else { self.with_constant(BinaryOp::And, leaf, mask(&part)) };
            elements = Some(elements.map_or(leaf, |others| self.binary(BinaryOp::Or, others, leaf)));
        }
        elements.expect("a group has a store")
    }
}
