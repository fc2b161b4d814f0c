//! Appending nodes to a block, folding them on the way.

use super::{Access, Area, Block, Graph, Op, Position, StateId, Test, Value};
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::heap;
use crate::layout::{ArrayLayout, Kind, Scalar};

/// Holds when `value` is not 0, or when it is.
#[derive(Clone, Copy)]
pub struct Predicate {
    pub value: Value,
    pub expected: bool,
}

impl std::ops::Not for Predicate {
    type Output = Predicate;

    fn not(self) -> Predicate {
        Predicate { expected: !self.expected, ..self }
    }
}

impl From<Value> for Predicate {
    fn from(value: Value) -> Predicate {
        Predicate { value, expected: true }
    }
}

/// The end of a block. What is appended there gets this position.
pub struct Cursor<'g> {
    pub graph: &'g mut Graph,
    pub block: Block,
    pub position: Position,
}

impl Cursor<'_> {
    /// Appends a node as it is.
    pub fn append(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        let value = self.graph.new_node(op, kind, args, self.position);
        self.graph[self.block].nodes.push(value);
        value
    }

    /// Appends a node, unless there is a simpler way to its result.
    pub fn add(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.fold(op, kind, args).unwrap_or_else(|| self.append(op, kind, args))
    }

    /// Appends a node that yields a vector. These are never folded.
    pub fn vector(&mut self, op: Op, lane: Kind, args: &[Value]) -> Value {
        let value = self.append(op, lane, args);
        self.graph[value].is_vector = true;
        value
    }

    pub fn int(&mut self, n: i32) -> Value {
        self.graph.constant(Kind::Int, n as u64)
    }

    pub fn long(&mut self, n: i64) -> Value {
        self.graph.constant(Kind::Long, n as u64)
    }

    /// An integer constant of the same kind as `like`.
    pub fn like(&mut self, like: Value, n: i64) -> Value {
        debug_assert!(!self.graph[like].kind.is_floating() || n == 0, "{n} would be taken for the bits of a float");
        self.graph.constant(self.graph[like].kind, n as u64)
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.add(Op::Unary(op), op.result(self.graph[x].kind), &[x])
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.add(Op::Binary(op), op.result(self.graph[a].kind), &[a, b])
    }

    /// `a op n`, on integers.
    pub fn with_constant(&mut self, op: BinaryOp, a: Value, n: i64) -> Value {
        let b = if op.is_shift() { self.int(n as i32) } else { self.like(a, n) };
        self.binary(op, a, b)
    }

    pub fn test(&mut self, test: Test, a: Value, b: Value) -> Predicate {
        let value = self.add(Op::Compare(test), Kind::Int, &[a, b]);
        self.simplify_predicate(value.into())
    }

    /// A signed comparison of integers, or one of references.
    pub fn compare(&mut self, when: Condition, a: Value, b: Value) -> Predicate {
        match when {
            Condition::Equal => self.test(Test::Equal, a, b),
            Condition::Less => self.test(Test::Less, a, b),
            Condition::Greater => self.test(Test::Less, b, a),
            _ => !self.compare(when.negated(), a, b),
        }
    }

    pub fn compare_with(&mut self, when: Condition, a: Value, n: i64) -> Predicate {
        let b = self.like(a, n);
        self.compare(when, a, b)
    }

    pub fn is_nonzero(&mut self, value: Value) -> Predicate {
        self.compare_with(Condition::NotEqual, value, 0)
    }

    pub fn select(&mut self, predicate: Predicate, yes: Value, no: Value) -> Value {
        let (yes, no) = if predicate.expected { (yes, no) } else { (no, yes) };
        self.add(Op::Select, self.graph[yes].kind, &[predicate.value, yes, no])
    }

    /// 1 or 0.
    pub fn truth(&mut self, predicate: Predicate) -> Value {
        let (one, zero) = (self.int(1), self.int(0));
        self.select(predicate, one, zero)
    }

    /// Leaves for the interpreter with `state` unless the predicate holds.
    pub fn guard(&mut self, predicate: Predicate, state: StateId) {
        if self.graph.outcome(predicate) != Some(true) {
            let guard = self.append(Op::Guard { expected: predicate.expected }, Kind::Int, &[predicate.value]);
            self.graph[guard].state = Some(state);
        }
    }

    pub fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.add(Op::Load(access), access.scalar.kind(), address)
    }

    pub fn load_immutable(&mut self, scalar: Scalar, base: Value, offset: usize) -> Value {
        self.load(Access { scalar, offset: offset as i32, area: Area::Immutable }, &[base])
    }

    pub fn class_word(&mut self, object: Value) -> Value {
        self.load_immutable(Scalar::Int, object, heap::CLASS_WORD_OFFSET)
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.load_immutable(Scalar::Int, array, ArrayLayout::LENGTH_OFFSET)
    }

    /// The offset of an element from the first, as a long.
    pub fn scale(&mut self, index: Value, stride: u32) -> Value {
        self.add(Op::Scale(stride), Kind::Long, &[index])
    }

    /// A field of the `Class` with this word.
    pub fn class_field(&mut self, scalar: Scalar, word: Value, offset: usize) -> Value {
        let class = self.scale(word, 1);
        self.load_immutable(scalar, class, offset)
    }
}

impl Graph {
    /// Whether it holds, if that is constant.
    pub fn outcome(&self, predicate: Predicate) -> Option<bool> {
        self.bits(predicate.value).map(|bits| (bits != 0) == predicate.expected)
    }
}
