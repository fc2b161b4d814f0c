//! Loads and stores of several elements, and the leaves inside them.

use std::collections::BTreeMap;

use super::{Vectorizer, index_at};
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Access, Area, Op, Value};
use crate::jit::passes::main_loop::MovingIndex;
use crate::layout::{Kind, Scalar};

/// A load or a store of the scalar loop.
#[derive(Clone, Copy)]
pub(super) struct Part {
    node: Value,
    /// What it stores, unless it is a load.
    stored: Option<Value>,
    access: Access,
    array: Value,
    index: Value,
    stride: u32,
    /// Where the leaf starts in its element, and its size, in bits.
    pub shift: i64,
    pub bits: i64,
}

/// A leaf of the elements, and the scalar that a trip puts there.
#[derive(Clone, Copy)]
pub(super) struct StoredLeaf {
    pub part: Part,
    pub value: Value,
}

impl Part {
    /// Whether both load, or both store, different leaves of one element.
    fn can_join(&self, other: &Part) -> bool {
        self.stored.is_some() == other.stored.is_some()
            && self.array == other.array
            && self.index == other.index
            && self.shift != other.shift
    }

    /// The bits of the element that the leaf takes.
    fn mask(&self) -> i64 {
        ((1 << self.bits) - 1) << self.shift
    }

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
        if !self.straight.counted.is_inside[node] {
            return None;
        }
        let MovingIndex { index, stride } = self.straight.moving_index(self.graph, node)?;
        let shift = if let Area::ValueElements { offset, .. } = access.area { i64::from(offset) * 8 } else { 0 };
        Some(Part {
            node,
            stored: self.graph[node].args.get(2).copied(),
            access,
            array: self.graph[node].args[0],
            index,
            stride,
            shift,
            bits: i64::from(access.scalar.size()) * 8,
        })
    }

    fn address(&mut self, part: Part) -> [Value; 2] {
        let straight = self.straight;
        let counter = self.main.counter;
        let index = index_at(&mut self.body(), straight, part.index, counter);
        [part.array, self.body().scale(index, part.stride)]
    }

    fn load_elements(&mut self, part: Part) -> Value {
        let address = self.address(part);
        let whole = part.whole();
        self.body().vector(Op::Load(whole), whole.scalar.kind(), &address)
    }

    /// Emits the loads and stores in their order. Neighbours that touch one element become one access.
    pub(super) fn access_memory(&mut self) {
        let parts: Vec<Part> = self.plan.accesses.iter().filter_map(|&node| self.part(node)).collect();
        debug_assert_eq!(parts.len(), self.plan.accesses.len(), "the plan has checked each access");
        for group in parts.chunk_by(Part::can_join) {
            if group[0].stored.is_some() {
                self.store_group(group);
            } else {
                self.load_group(group);
            }
        }
    }

    fn load_group(&mut self, loads: &[Part]) {
        let elements = self.load_elements(loads[0]);
        for load in loads {
            self.elements.insert(load.node, elements);
        }
    }

    fn store_group(&mut self, stores: &[Part]) {
        // Of two stores to one leaf, the later wins.
        let mut by_shift = BTreeMap::new();
        for &part in stores {
            let value = part.stored.expect("a group does not mix loads and stores");
            by_shift.insert(part.shift, StoredLeaf { part, value });
        }
        let leaves: Vec<StoredLeaf> = by_shift.into_values().collect();
        let elements = self.assemble(&leaves);
        let [array, offset] = self.address(stores[0]);
        self.body().append(Op::Store(stores[0].whole()), Kind::Int, &[array, offset, elements]);
    }

    /// The load, if this is one that is masked to its own width.
    pub(super) fn unsigned_load(&self, value: Value) -> Option<Value> {
        let (load, mask) = self.graph.with_constant(value, BinaryOp::And)?;
        self.part(load).filter(|part| part.bits < 32 && mask == (1 << part.bits) - 1).map(|_| load)
    }

    /// The vector of what a load yields, without its sign if `is_masked`.
    pub(super) fn leaf(&mut self, load: Value, is_masked: bool) -> Value {
        let elements = self.elements[&load];
        let part = self.part(load).expect("the plan has checked each load");
        let is_unsigned = is_masked || matches!(part.access.scalar, Access::UNSIGNED_BYTE | Scalar::Char);
        if part.is_whole() && !is_masked {
            elements
        } else {
            self.bit_field(elements, part.shift, part.bits, is_unsigned)
        }
    }

    /// Takes `bits` bits from `shift` on out of each lane, and extends them to the lane.
    pub(super) fn bit_field(&mut self, vector: Value, shift: i64, bits: i64, is_unsigned: bool) -> Value {
        debug_assert!(shift + bits <= 32, "only lanes of 32 bits have fields");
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
    fn assemble(&mut self, stored: &[StoredLeaf]) -> Value {
        let first = stored[0].part;
        if first.is_whole() {
            return self.vector(self.unnarrowed(stored[0].value, first.bits));
        }
        if let Some(elements) = self.assemble_bytes_in_halves(stored) {
            return elements;
        }
        let mut kept: i64 = (1 << (first.stride * 8)) - 1;
        for leaf in stored {
            kept &= !leaf.part.mask();
        }
        let mut elements = None;
        if kept != 0 {
            let old = self.load_elements(first);
            elements = Some(self.with_constant(BinaryOp::And, old, kept));
        }
        for &StoredLeaf { part, value } in stored {
            let mut leaf = self.vector(self.unnarrowed(value, part.bits));
            leaf = self.with_constant(BinaryOp::Shl, leaf, part.shift);
            if part.shift + part.bits != 32 {
                leaf = self.with_constant(BinaryOp::And, leaf, part.mask());
            }
            elements = Some(match elements {
                Some(others) => self.binary(BinaryOp::Or, others, leaf),
                None => leaf,
            });
        }
        elements.expect("a group has a store")
    }
}
