//! The bounds of an integer, as far as the few nodes that compute it tell.

use super::{Access, Area, Graph, Op, Value};
use crate::code::{BinaryOp, UnaryOp};
use crate::layout::{ArrayLayout, Kind, Scalar};

/// How deep to look into arguments.
const MAX_DEPTH: u32 = 4;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const BOOLEAN: Interval = Interval::new(0, 1);
    pub const ALL: Interval = Interval::new(i64::MIN, i64::MAX);

    const fn new(low: i64, high: i64) -> Interval {
        Interval { low, high }
    }

    /// What a load of this scalar can yield.
    pub fn of(scalar: Scalar) -> Interval {
        match scalar {
            Access::UNSIGNED_BYTE => Interval::new(0, u8::MAX.into()),
            Scalar::Byte => Interval::new(i8::MIN.into(), i8::MAX.into()),
            Scalar::Char => Interval::new(0, u16::MAX.into()),
            Scalar::Short => Interval::new(i16::MIN.into(), i16::MAX.into()),
            Scalar::Int => Interval::new(i32::MIN.into(), i32::MAX.into()),
            Scalar::Long | Scalar::Float | Scalar::Double | Scalar::Ref => Interval::ALL,
        }
    }

    pub fn is_within(self, outer: Interval) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn may_be_negative(self) -> bool {
        self.low < 0
    }

    fn union(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// For an operation that has its extremes where its operands have theirs. `None` if it overflows there.
    fn combine(self, other: Interval, op: fn(i64, i64) -> Option<i64>) -> Option<Interval> {
        let corners = [
            op(self.low, other.low)?,
            op(self.low, other.high)?,
            op(self.high, other.low)?,
            op(self.high, other.high)?,
        ];
        Some(Interval::new(corners.into_iter().min()?, corners.into_iter().max()?))
    }

    /// A mask that is not negative bounds the result, whatever the other operand is.
    fn and(self, other: Interval) -> Option<Interval> {
        let masks = [self, other].into_iter().filter(|mask| !mask.may_be_negative());
        Some(Interval::new(0, masks.map(|mask| mask.high).min()?))
    }

    /// Neither `|` nor `^` sets a bit above the highest of its operands.
    fn or(self, other: Interval) -> Option<Interval> {
        if self.may_be_negative() || other.may_be_negative() {
            return None;
        }
        let all_bits = ((self.high | other.high) as u64 + 1).next_power_of_two() - 1;
        Some(Interval::new(0, all_bits as i64))
    }

    fn remainder(self, divisor: Interval) -> Option<Interval> {
        if self.may_be_negative() || divisor.may_be_negative() {
            return None;
        }
        Some(Interval::new(0, (divisor.high - 1).max(0)))
    }

    fn shifted_right(self, by: i64) -> Interval {
        Interval::new(self.low >> by, self.high >> by)
    }
}

impl Graph {
    /// The least and the greatest that an integer can be.
    pub fn range(&self, value: Value) -> Interval {
        self.range_within(value, MAX_DEPTH)
    }

    fn range_within(&self, value: Value, depth: u32) -> Interval {
        if let Some(n) = self.integer(value) {
            return Interval::new(n, n);
        }
        let node = &self[value];
        let whole = if node.kind == Kind::Int { Interval::of(Scalar::Int) } else { Interval::ALL };
        if depth == 0 || node.kind.is_floating() {
            return whole;
        }
        let arg = |index: usize| self.range_within(node.args[index], depth - 1);
        let bits = if node.kind == Kind::Int { 32 } else { 64 };
        let shift = || self.integer(node.args[1]).map(|count| count & (bits - 1));
        let range = match node.op {
            Op::Compare(_) | Op::Unary(UnaryOp::ToBoolean) => Some(Interval::BOOLEAN),
            Op::Load(Access { area: Area::Immutable, offset, .. }) if self.is_length(value, offset) => {
                Some(Interval::new(0, whole.high))
            }
            Op::Load(access) => Some(Interval::of(access.scalar)),
            Op::Unary(UnaryOp::ToByte) => Some(Interval::of(Scalar::Byte)),
            Op::Unary(UnaryOp::ToChar) => Some(Interval::of(Scalar::Char)),
            Op::Unary(UnaryOp::ToShort) => Some(Interval::of(Scalar::Short)),
            Op::Unary(UnaryOp::ToLong | UnaryOp::ToInt) if !self[node.args[0]].kind.is_floating() => Some(arg(0)),
            Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount) => Some(Interval::new(0, 64)),
            Op::Phi if node.args.len() == 2 => Some(arg(0).union(arg(1))),
            Op::Select => Some(arg(1).union(arg(2))),
            Op::Binary(BinaryOp::Compare | BinaryOp::CompareNanGreater) => Some(Interval::new(-1, 1)),
            Op::Binary(BinaryOp::Add) => arg(0).combine(arg(1), i64::checked_add),
            Op::Binary(BinaryOp::Sub) => arg(0).combine(arg(1), i64::checked_sub),
            Op::Binary(BinaryOp::Mul) => arg(0).combine(arg(1), i64::checked_mul),
            Op::Binary(BinaryOp::Min) => arg(0).combine(arg(1), |a, b| Some(a.min(b))),
            Op::Binary(BinaryOp::Max) => arg(0).combine(arg(1), |a, b| Some(a.max(b))),
            Op::Binary(BinaryOp::And) => arg(0).and(arg(1)),
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) => arg(0).or(arg(1)),
            Op::Binary(BinaryOp::Rem) => arg(0).remainder(arg(1)),
            Op::Binary(BinaryOp::Shr) => shift().map(|by| arg(0).shifted_right(by)),
            Op::Binary(BinaryOp::UnsignedShr) if let Some(by @ 1..) = shift() => {
                let shifted = arg(0);
                Some(if shifted.may_be_negative() {
                    Interval::new(0, whole.high >> (by - 1))
                } else {
                    shifted.shifted_right(by)
                })
            }
            _ => None,
        };
        // What does not fit the kind has wrapped around, and may be anything.
        let range = range.filter(|range| range.is_within(whole)).unwrap_or(whole);
        debug_assert!(range.low <= range.high);
        range
    }

    fn is_length(&self, load: Value, offset: i32) -> bool {
        offset == ArrayLayout::LENGTH_OFFSET as i32 && self[self[load].args[0]].kind == Kind::Ref
    }
}
