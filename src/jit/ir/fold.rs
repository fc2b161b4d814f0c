//! Constant folding and algebra. Every rule gives exactly Java's result, and none undoes another.

use std::cmp::Ordering;

use super::{Access, Area, Cursor, Graph, Op, Predicate, Test, Value};
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::heap;
use crate::layout::{Kind, Scalar};

/// How deep to look into arguments for the range of a value.
const RANGE_DEPTH: u32 = 4;

impl Graph {
    /// The other operand and the constant, if `value` is such an operation on integers.
    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
        let node = &self[value];
        (node.op == Op::Binary(op)).then(|| Some((node.args[0], self.integer(node.args[1])?)))?
    }

    /// The least and the greatest that an integer can be.
    pub fn range(&self, value: Value) -> (i64, i64) {
        self.range_within(value, RANGE_DEPTH)
    }

    fn range_within(&self, value: Value, depth: u32) -> (i64, i64) {
        let node = &self[value];
        let whole = if node.kind == Kind::Int { scalar_range(Scalar::Int) } else { scalar_range(Scalar::Long) };
        if let Some(n) = self.integer(value) {
            return (n, n);
        } else if depth == 0 || node.kind.is_floating() {
            return whole;
        }
        let arg = |index: usize| self.range_within(node.args[index], depth - 1);
        let bits = if node.kind == Kind::Int { 32 } else { 64 };
        let shift = || self.integer(node.args[1]).map(|count| count & (bits - 1));
        let corners = |combine: fn(i64, i64) -> Option<i64>| {
            let (a, b) = (arg(0), arg(1));
            let all = [combine(a.0, b.0)?, combine(a.0, b.1)?, combine(a.1, b.0)?, combine(a.1, b.1)?];
            Some((all.into_iter().min()?, all.into_iter().max()?))
        };
        let range = match node.op {
            Op::Compare(_) | Op::Unary(UnaryOp::ToBoolean) => Some((0, 1)),
            Op::Load(Access { area: Area::Immutable, offset, .. }) if self.is_length(value, offset) => {
                Some((0, whole.1))
            }
            Op::Load(access) => Some(scalar_range(access.scalar)),
            Op::Unary(UnaryOp::ToByte) => Some(scalar_range(Scalar::Byte)),
            Op::Unary(UnaryOp::ToChar) => Some(scalar_range(Scalar::Char)),
            Op::Unary(UnaryOp::ToShort) => Some(scalar_range(Scalar::Short)),
            Op::Unary(UnaryOp::ToLong | UnaryOp::ToInt) if !self[node.args[0]].kind.is_floating() => Some(arg(0)),
            Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount) => Some((0, 64)),
            Op::Phi if node.args.len() == 2 => Some((arg(0).0.min(arg(1).0), arg(0).1.max(arg(1).1))),
            Op::Select => Some((arg(1).0.min(arg(2).0), arg(1).1.max(arg(2).1))),
            Op::Binary(BinaryOp::Compare | BinaryOp::CompareNanGreater) => Some((-1, 1)),
            Op::Binary(BinaryOp::Add) => corners(i64::checked_add),
            Op::Binary(BinaryOp::Sub) => corners(i64::checked_sub),
            Op::Binary(BinaryOp::Mul) => corners(i64::checked_mul),
            Op::Binary(BinaryOp::Min) => corners(|a, b| Some(a.min(b))),
            Op::Binary(BinaryOp::Max) => corners(|a, b| Some(a.max(b))),
            Op::Binary(BinaryOp::And) => [arg(0), arg(1)].into_iter().filter(|r| r.0 >= 0).map(|r| (0, r.1)).min(),
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) => Some((arg(0), arg(1)))
                .filter(|(a, b)| a.0 >= 0 && b.0 >= 0)
                .map(|(a, b)| (0, ((a.1 | b.1) as u64 + 1).next_power_of_two().wrapping_sub(1) as i64)),
            Op::Binary(BinaryOp::Shr) => shift().map(|by| (arg(0).0 >> by, arg(0).1 >> by)),
            Op::Binary(BinaryOp::UnsignedShr) => shift().filter(|&by| by > 0).map(|by| match arg(0) {
                (low, high) if low >= 0 => (low >> by, high >> by),
                _ => (0, whole.1 >> (by - 1)),
            }),
            Op::Binary(BinaryOp::Rem) if arg(0).0 >= 0 && arg(1).0 >= 0 => Some((0, (arg(1).1 - 1).max(0))),
            _ => None,
        };
        range.filter(|range| range.0 >= whole.0 && range.1 <= whole.1).unwrap_or(whole)
    }

    fn is_length(&self, load: Value, offset: i32) -> bool {
        offset == heap::LENGTH_OFFSET as i32 && self[self[load].args[0]].kind == Kind::Ref
    }

    pub fn is_allocation(&self, value: Value) -> bool {
        matches!(self[value].op, Op::New(_) | Op::NewArray(_))
    }

    fn is_boolean(&self, value: Value) -> bool {
        let (low, high) = self.range(value);
        self[value].kind == Kind::Int && low >= 0 && high <= 1
    }
}

fn scalar_range(scalar: Scalar) -> (i64, i64) {
    match scalar {
        Scalar::Boolean => (0, u8::MAX.into()),
        Scalar::Byte => (i8::MIN.into(), i8::MAX.into()),
        Scalar::Char => (0, u16::MAX.into()),
        Scalar::Short => (i16::MIN.into(), i16::MAX.into()),
        Scalar::Int => (i32::MIN.into(), i32::MAX.into()),
        _ => (i64::MIN, i64::MAX),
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
        let fits = |(low, high): (i64, i64)| self.graph.range(x).0 >= low && self.graph.range(x).1 <= high;
        let inner = self.graph[x].args.first().copied();
        match (op, self.graph[x].op) {
            (UnaryOp::ToBoolean, _) if fits((0, 1)) => Some(x),
            (UnaryOp::ToByte, _) if fits(scalar_range(Scalar::Byte)) => Some(x),
            (UnaryOp::ToChar, _) if fits(scalar_range(Scalar::Char)) => Some(x),
            (UnaryOp::ToShort, _) if fits(scalar_range(Scalar::Short)) => Some(x),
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
            Sub if let Some([x, y]) = parts(a, Add) => [(x, y), (y, x)].into_iter().find(|it| it.0 == b).map(|it| it.1),
            Add => [(a, b), (b, a)].into_iter().find_map(|(x, y)| Some(parts(x, Sub).filter(|it| it[1] == y)?[0])),
            _ => None,
        }
    }

    /// Only a power of two has an exact reciprocal.
    fn fold_float_with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Option<Value> {
        let kind = self.graph[a].kind;
        let divisor = f64::from_bits(UnaryOp::ToDouble.apply(kind, bits));
        let is_power_of_two = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
        (op == BinaryOp::Div && is_power_of_two).then(|| {
            let narrow = if kind == Kind::Float { UnaryOp::ToFloat } else { UnaryOp::ToDouble };
            let reciprocal = self.graph.constant(kind, narrow.apply(Kind::Double, divisor.recip().to_bits()));
            self.binary(BinaryOp::Mul, a, reciprocal)
        })
    }

    fn fold_with_constant(&mut self, op: BinaryOp, a: Value, n: i64) -> Option<Value> {
        use BinaryOp::*;

        let is_power_of_two = n > 0 && n.count_ones() == 1;
        let (low, high) =
            if matches!(op, And | Div | Rem | Min | Max) { self.graph.range(a) } else { (i64::MIN, i64::MAX) };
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
            (is_distinct(a) && is_distinct(b)).then_some(false)?
        } else {
            let (x, y) = (self.graph.range(a), self.graph.range(b));
            match test {
                Test::Equal if x.1 < y.0 || y.1 < x.0 => false,
                Test::Below if x.0 < 0 || y.0 < 0 => (self.graph.integer(a)? as u64) < self.graph.integer(b)? as u64,
                Test::Less | Test::Below if x.1 < y.0 => true,
                Test::Less | Test::Below if x.0 >= y.1 => false,
                _ => return self.fold_biased(test, a, b),
            }
        };
        Some(self.int(outcome.into()))
    }

    /// Adding the least integer to both sides is how Java compares without sign.
    fn fold_biased(&mut self, test: Test, a: Value, b: Value) -> Option<Value> {
        let least = if self.graph[a].kind == Kind::Int { i32::MIN.into() } else { i64::MIN };
        let unbiased = |value| self.graph.with_constant(value, BinaryOp::Add).filter(|add| add.1 == least);
        let ((a, _), (b, _)) = (unbiased(a)?, unbiased(b)?);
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
            (Area::Immutable, Op::NewArray(_), heap::LENGTH_OFFSET) => Some(base.args[0]),
            _ => None,
        }
    }

    /// Looks through negations, and through tests of what is a test already.
    pub fn simplify_predicate(&mut self, predicate: Predicate) -> Predicate {
        let Predicate { value, expected } = predicate;
        if let Some((flag, 1)) =
            self.graph.with_constant(value, BinaryOp::Xor).filter(|xor| self.graph.is_boolean(xor.0))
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
