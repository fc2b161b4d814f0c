//! Constant folding and algebra. Every rule gives exactly Java's result, and none undoes another.

use std::cmp::Ordering;

use super::{Access, Area, Cursor, Graph, Interval, Op, Predicate, Test, Value};
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::heap;
use crate::layout::{ArrayLayout, Kind, Scalar};

impl Graph {
    /// The other operand and the constant, if `value` is such an operation on integers.
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
        let node = &self[value];
        if node.op != Op::Binary(op) {
            return None;
        }
        Some((node.args[0], self.integer(node.args[1])?))
    }

    pub fn is_allocation(&self, value: Value) -> bool {
        matches!(self[value].op, Op::New(_) | Op::NewArray(_))
    }

    fn is_boolean(&self, value: Value) -> bool {
        self[value].kind == Kind::Int && self.range(value).is_within(Interval::BOOLEAN)
    }
}

impl Cursor<'_> {
    /// A simpler value that equals such a node, appending what that needs.
    pub fn fold(&mut self, op: Op, kind: Kind, args: &[Value]) -> Option<Value> {
        if args.iter().any(|&arg| self.graph[arg].is_vector) {
            return None;
        }
        match op {
            Op::Unary(op) => self.fold_unary(op, kind, args[0]),
            Op::Binary(op) => self.fold_binary(op, kind, args[0], args[1]),
            Op::Compare(test) => self.fold_compare(test, args[0], args[1]),
            Op::Select => self.fold_select(args[0], args[1], args[2]),
            Op::Scale(0) => Some(self.long(0)),
            Op::Scale(stride) => self.graph.integer(args[0]).map(|index| self.long(index * i64::from(stride))),
            Op::Load(access) => self.fold_load(access, kind, args),
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: UnaryOp, kind: Kind, x: Value) -> Option<Value> {
        let operand = self.graph[x].kind;
        if let Some(bits) = self.graph.bits(x) {
            return Some(self.graph.constant(kind, op.apply(operand, bits)));
        }
        let fits = |bounds: Interval| self.graph.range(x).is_within(bounds);
        let inner = self.graph[x].args.first().copied();
        match (op, self.graph[x].op) {
            (UnaryOp::ToBoolean, _) if fits(Interval::BOOLEAN) => Some(x),
            (UnaryOp::ToByte, _) if fits(Interval::of(Scalar::Byte)) => Some(x),
            (UnaryOp::ToChar, _) if fits(Interval::of(Scalar::Char)) => Some(x),
            (UnaryOp::ToShort, _) if fits(Interval::of(Scalar::Short)) => Some(x),
            (UnaryOp::ToInt, Op::Unary(UnaryOp::ToLong)) => inner.filter(|&inner| self.graph[inner].kind == Kind::Int),
            (UnaryOp::Reinterpret | UnaryOp::Neg, Op::Unary(same)) if same == op => inner,
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, kind: Kind, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;

        let operands = self.graph[a].kind;
        match (self.graph.bits(a), self.graph.bits(b)) {
            (Some(a), Some(b)) => return op.apply(operands, a, b).map(|bits| self.graph.constant(kind, bits)),
            (Some(_), None) if matches!(op, Add | Mul | And | Or | Xor | Min | Max) => {
                return Some(self.binary(op, b, a));
            }
            (_, Some(bits)) if operands.is_floating() => return self.fold_float_with_constant(op, a, bits),
            (_, None) if operands.is_floating() => return (matches!(op, Min | Max) && a == b).then_some(a),
            (_, Some(n)) => return self.fold_with_constant(op, a, n as i64),
            _ => {}
        }
        let parts = |value: Value, op: BinaryOp| {
            (self.graph[value].op == Op::Binary(op)).then(|| [0, 1].map(|at| self.graph[value].args[at]))
        };
        match op {
            Sub | Xor if a == b => Some(self.like(a, 0)),
            And | Or | Min | Max if a == b => Some(a),
            // (x + y) - x and (x + y) - y
            Sub if let Some([x, y]) = parts(a, Add)
                && (x == b || y == b) =>
            {
                Some(if x == b { y } else { x })
            }
            // (x - y) + y and y + (x - y)
            Add if let Some([x, y]) = parts(a, Sub)
                && y == b =>
            {
                Some(x)
            }
            Add if let Some([x, y]) = parts(b, Sub)
                && y == a =>
            {
                Some(x)
            }
            _ => None,
        }
    }

    /// Only a power of two has an exact reciprocal.
    fn fold_float_with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Option<Value> {
        let kind = self.graph[a].kind;
        let divisor = f64::from_bits(UnaryOp::ToDouble.apply(kind, bits));
        let is_power_of_two = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
        if op != BinaryOp::Div || !is_power_of_two {
            return None;
        }
        let narrow = if kind == Kind::Float { UnaryOp::ToFloat } else { UnaryOp::ToDouble };
        let reciprocal = self.graph.constant(kind, narrow.apply(Kind::Double, divisor.recip().to_bits()));
        Some(self.binary(BinaryOp::Mul, a, reciprocal))
    }

    fn fold_with_constant(&mut self, op: BinaryOp, a: Value, n: i64) -> Option<Value> {
        use BinaryOp::*;

        let is_power_of_two = n > 0 && n.count_ones() == 1;
        let Interval { low, high } =
            if matches!(op, And | Div | Rem | Min | Max) { self.graph.range(a) } else { Interval::ALL };
        let inner = self.graph.with_constant(a, op);
        Some(match (op, n) {
            (Add | Sub | Or | Xor | Shl | Shr | UnsignedShr | RotateLeft, 0) | (Mul | Div, 1) | (And, -1) => a,
            (Mul | And, 0) | (Rem, 1 | -1) => self.like(a, 0),
            (Mul | Div, -1) => self.unary(UnaryOp::Neg, a),
            (Max, _) if low >= n => a,
            (Min, _) if high <= n => a,
            (Sub, _) => self.with_constant(Add, a, n.wrapping_neg()),
            (And, _) if low >= 0 && high <= n && n.wrapping_add(1).count_ones() == 1 => a,
            (And, 0..=0xff) if matches!(self.graph[a].op, Op::Unary(UnaryOp::ToByte | UnaryOp::ToShort)) => {
                self.with_constant(And, self.graph[a].args[0], n)
            }
            (Div, _) if is_power_of_two && low >= 0 => self.with_constant(Shr, a, n.trailing_zeros().into()),
            (Rem, _) if is_power_of_two && low >= 0 => self.with_constant(And, a, n - 1),
            (Add | Mul | And | Or | Xor, _) => {
                let (x, m) = inner?;
                let combined = op.apply(self.graph[a].kind, m as u64, n as u64)?;
                self.with_constant(op, x, combined as i64)
            }
            _ => return None,
        })
    }

    fn fold_compare(&mut self, test: Test, a: Value, b: Value) -> Option<Value> {
        let kind = self.graph[a].kind;
        let outcome = if kind.is_floating() {
            let number = |value| self.graph.bits(value).map(|bits| f64::from_bits(UnaryOp::ToDouble.apply(kind, bits)));
            let ordering = number(a)?.partial_cmp(&number(b)?);
            ordering == Some(Ordering::Less) && test != Test::Equal
                || ordering == Some(Ordering::Equal) && test != Test::Less
        } else if a == b {
            test == Test::Equal
        } else if test == Test::Equal && self.graph.bits(a).is_some() && self.graph.bits(b).is_none() {
            return Some(self.add(Op::Compare(test), Kind::Int, &[b, a]));
        } else if kind == Kind::Ref {
            let is_distinct = |value| self.graph.is_allocation(value) || self.graph.bits(value).is_some();
            if !is_distinct(a) || !is_distinct(b) {
                return None;
            }
            false
        } else {
            let (x, y) = (self.graph.range(a), self.graph.range(b));
            match test {
                Test::Equal if x.high < y.low || y.high < x.low => false,
                Test::Below if x.low < 0 || y.low < 0 => {
                    (self.graph.integer(a)? as u64) < self.graph.integer(b)? as u64
                }
                Test::Less | Test::Below if x.high < y.low => true,
                Test::Less | Test::Below if x.low >= y.high => false,
                _ => return self.fold_biased(test, a, b),
            }
        };
        Some(self.int(outcome.into()))
    }

    /// Adding the least integer to both sides is how Java compares without sign.
    fn fold_biased(&mut self, test: Test, a: Value, b: Value) -> Option<Value> {
        let least = if self.graph[a].kind == Kind::Int { i32::MIN.into() } else { i64::MIN };
        let unbiased = |value| self.graph.with_constant(value, BinaryOp::Add).filter(|&(_, bias)| bias == least);
        let (a, _) = unbiased(a)?;
        let (b, _) = unbiased(b)?;
        (test == Test::Less).then(|| self.add(Op::Compare(Test::Below), Kind::Int, &[a, b]))
    }

    fn fold_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let predicate = self.simplify_predicate(condition.into());
        if let Some(outcome) = self.graph.outcome(predicate) {
            return Some(if outcome { yes } else { no });
        } else if predicate.value != condition {
            return Some(self.select(predicate, yes, no));
        }
        let is_flag = self.graph[yes].kind == Kind::Int && self.graph.is_boolean(condition);
        match (self.graph.integer(yes), self.graph.integer(no)) {
            _ if yes == no => Some(yes),
            (Some(1), Some(0)) if is_flag => Some(condition),
            (Some(0), Some(1)) if is_flag => Some(self.with_constant(BinaryOp::Xor, condition, 1)),
            _ => None,
        }
    }

    fn fold_load(&mut self, access: Access, kind: Kind, args: &[Value]) -> Option<Value> {
        if let Some((access, base)) = self.graph.without_constant_index(access, args) {
            return Some(self.add(Op::Load(access), kind, &[base]));
        }
        let base = &self.graph[args[0]];
        match (access.area, base.op, access.offset as usize) {
            (Area::Immutable, Op::New(class) | Op::NewArray(class), heap::CLASS_WORD_OFFSET) => {
                Some(self.int(class.word().bits() as i32))
            }
            (Area::Immutable, Op::NewArray(_), ArrayLayout::LENGTH_OFFSET) => Some(base.args[0]),
            _ => None,
        }
    }

    /// Looks through negations, and through tests of what is a test already.
    pub fn simplify_predicate(&mut self, predicate: Predicate) -> Predicate {
        let Predicate { value, expected } = predicate;
        if let Some((flag, 1)) = self.graph.with_constant(value, BinaryOp::Xor)
            && self.graph.is_boolean(flag)
        {
            return self.simplify_predicate(Predicate { value: flag, expected: !expected });
        }
        let Op::Compare(test) = self.graph[value].op else { return predicate };
        let (a, b) = (self.graph[value].args[0], self.graph[value].args[1]);
        let (tested, when) = match (test, self.graph.integer(a), self.graph.integer(b)) {
            (Test::Equal, _, Some(0)) => (a, Condition::Equal),
            (Test::Less, _, Some(0)) => (a, Condition::Less),
            (Test::Less, Some(0), _) => (b, Condition::Greater),
            _ => return predicate,
        };
        let simpler = match self.graph[tested].op {
            Op::Binary(op @ (BinaryOp::Compare | BinaryOp::CompareNanGreater)) => self.three_way(op, tested, when),
            Op::Compare(_) | Op::Binary(BinaryOp::Xor) if when == Condition::Equal && self.graph.is_boolean(tested) => {
                !self.simplify_predicate(tested.into())
            }
            _ => return predicate,
        };
        if expected { simpler } else { !simpler }
    }

    /// Whether the result of a three-way comparison is less than, equal to or greater than 0.
    fn three_way(&mut self, op: BinaryOp, comparison: Value, when: Condition) -> Predicate {
        let (a, b) = (self.graph[comparison].args[0], self.graph[comparison].args[1]);
        match (when, op) {
            _ if !self.graph[a].kind.is_floating() => self.compare(when, a, b),
            (Condition::Less, BinaryOp::Compare) => !self.test(Test::LessOrEqual, b, a),
            (Condition::Greater, BinaryOp::CompareNanGreater) => !self.test(Test::LessOrEqual, a, b),
            _ => self.compare(when, a, b),
        }
    }
}

impl Graph {
    /// An access with a constant second address, as one with a larger offset.
    pub fn without_constant_index(&self, access: Access, address: &[Value]) -> Option<(Access, Value)> {
        let &[base, index] = address else { return None };
        let offset = i32::try_from(self.integer(index)?.checked_add(access.offset.into())?).ok()?;
        Some((Access { offset, ..access }, base))
    }
}
