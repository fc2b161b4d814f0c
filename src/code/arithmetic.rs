//! What each operation on slots computes. The interpreter runs these definitions, and the JIT folds constants by them.

use std::cmp::Ordering;

use crate::layout::Kind;

/// The set of orderings for which a comparison holds: bit 0 for less, 1 for equal, 2 for greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Less = 0b001,
    Equal = 0b010,
    LessOrEqual = 0b011,
    Greater = 0b100,
    NotEqual = 0b101,
    GreaterOrEqual = 0b110,
}

impl Condition {
    /// Compares two slots as signed numbers.
    #[inline(always)]
    pub fn holds(self, a: u64, b: u64) -> bool {
        Condition::is_among(self as u8, a, b)
    }

    /// Whether the ordering of two signed slots is in a set, given as a condition's bits.
    #[inline(always)]
    pub fn is_among(orderings: u8, a: u64, b: u64) -> bool {
        orderings >> ((a as i64).cmp(&(b as i64)) as i8 + 1) & 1 != 0
    }

    pub fn negated(self) -> Condition {
        match self {
            Condition::Less => Condition::GreaterOrEqual,
            Condition::Equal => Condition::NotEqual,
            Condition::LessOrEqual => Condition::Greater,
            Condition::Greater => Condition::LessOrEqual,
            Condition::NotEqual => Condition::Equal,
            Condition::GreaterOrEqual => Condition::Less,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Condition {
        match self {
            Condition::Less => Condition::Greater,
            Condition::LessOrEqual => Condition::GreaterOrEqual,
            Condition::Greater => Condition::Less,
            Condition::GreaterOrEqual => Condition::LessOrEqual,
            Condition::Equal | Condition::NotEqual => self,
        }
    }
}

/// Those after `ToShort` have no bytecode: they stand for library methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    ToInt,
    ToLong,
    ToFloat,
    ToDouble,
    ToBoolean,
    ToByte,
    ToChar,
    ToShort,
    /// The same bits in the other bank: `floatToRawIntBits`, `longBitsToDouble` and so on.
    Reinterpret,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
}

/// Those after `CompareNanGreater` have no bytecode: they stand for library methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    UnsignedShr,
    /// -1, 0 or 1; a NaN gives -1.
    Compare,
    CompareNanGreater,
    Min,
    Max,
    RotateLeft,
    /// The upper half of a product of longs.
    MulHigh,
    UnsignedMulHigh,
}

/// A number type that a slot can hold.
trait Number: Copy {
    fn from_slot(slot: u64) -> Self;
    fn slot(self) -> u64;
}

macro_rules! number {
    ($($type:ty: $from:expr, $to:expr;)*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn from_slot(slot: u64) -> $type { $from(slot) }
            #[inline(always)]
            fn slot(self) -> u64 { $to(self) }
        }
    )*};
}

number! {
    i32: |slot| slot as i32, |n| n as u64;
    i64: |slot| slot as i64, |n| n as u64;
    f32: |slot| f32::from_bits(slot as u32), |x: f32| u64::from(x.to_bits());
    f64: f64::from_bits, f64::to_bits;
}

/// Rust's `as` saturates and maps NaN to 0, exactly as Java's casts do.
macro_rules! unary {
    ($op:expr, $x:ident: $type:ty = $slot:expr, $($rest:tt)*) => {{
        let $x = <$type>::from_slot($slot);
        match $op {
            UnaryOp::ToInt => ($x as i32).slot(),
            UnaryOp::ToLong => ($x as i64).slot(),
            UnaryOp::ToFloat => ($x as f32).slot(),
            UnaryOp::ToDouble => ($x as f64).slot(),
            $($rest)*
            op => unreachable!("{op:?} of {}", stringify!($type)),
        }
    }};
}

macro_rules! integer_unary {
    ($op:expr, $slot:expr, $type:ty, $float:ty) => {
        unary!($op, n: $type = $slot,
            UnaryOp::Neg => n.wrapping_neg().slot(),
            UnaryOp::Abs => n.wrapping_abs().slot(),
            UnaryOp::ToBoolean => (n & 1).slot(),
            UnaryOp::ToByte => n as i8 as u64,
            UnaryOp::ToChar => u64::from(n as u16),
            UnaryOp::ToShort => n as i16 as u64,
            UnaryOp::Reinterpret => <$float>::from_slot($slot).slot(),
            UnaryOp::LeadingZeros => n.leading_zeros().into(),
            UnaryOp::TrailingZeros => n.trailing_zeros().into(),
            UnaryOp::BitCount => n.count_ones().into(),
            UnaryOp::ReverseBytes => n.swap_bytes().slot(),
        )
    };
}

macro_rules! float_unary {
    ($op:expr, $slot:expr, $type:ty, $integer:ty) => {
        unary!($op, x: $type = $slot,
            UnaryOp::Neg => (-x).slot(),
            UnaryOp::Abs => x.abs().slot(),
            UnaryOp::Reinterpret => <$integer>::from_slot($slot).slot(),
            UnaryOp::Sqrt => x.sqrt().slot(),
            UnaryOp::Floor => x.floor().slot(),
            UnaryOp::Ceil => x.ceil().slot(),
            UnaryOp::Rint => x.round_ties_even().slot(),
        )
    };
}

impl UnaryOp {
    #[inline(always)]
    pub fn apply(self, kind: Kind, slot: u64) -> u64 {
        match kind {
            Kind::Int => integer_unary!(self, slot, i32, f32),
            Kind::Long | Kind::Ref => integer_unary!(self, slot, i64, f64),
            Kind::Float => float_unary!(self, slot, f32, i32),
            Kind::Double => float_unary!(self, slot, f64, i64),
        }
    }

    pub fn result(self, operand: Kind) -> Kind {
        use UnaryOp::*;
        match (self, operand) {
            (ToInt | LeadingZeros | TrailingZeros | BitCount, _) | (Reinterpret, Kind::Float) => Kind::Int,
            (ToLong, _) | (Reinterpret, Kind::Double) => Kind::Long,
            (ToFloat, _) | (Reinterpret, Kind::Int) => Kind::Float,
            (ToDouble | Reinterpret, _) => Kind::Double,
            _ => operand,
        }
    }
}

macro_rules! integer_binary {
    ($op:expr, $a:expr, $b:expr, $type:ty) => {{
        let (a, b) = (<$type>::from_slot($a), <$type>::from_slot($b));
        match $op {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::Div | BinaryOp::Rem if b == 0 => return None,
            BinaryOp::Div => a.wrapping_div(b),
            BinaryOp::Rem => a.wrapping_rem(b),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::Shl => a.wrapping_shl(b as u32),
            BinaryOp::Shr => a.wrapping_shr(b as u32),
            BinaryOp::UnsignedShr => a.cast_unsigned().wrapping_shr(b as u32).cast_signed(),
            BinaryOp::Compare | BinaryOp::CompareNanGreater => a.cmp(&b) as $type,
            BinaryOp::Min => a.min(b),
            BinaryOp::Max => a.max(b),
            BinaryOp::RotateLeft => a.rotate_left(b as u32),
            BinaryOp::MulHigh => ((i128::from(a) * i128::from(b)) >> <$type>::BITS) as $type,
            BinaryOp::UnsignedMulHigh => {
                ((u128::from(a.cast_unsigned()) * u128::from(b.cast_unsigned())) >> <$type>::BITS) as $type
            }
        }
        .slot()
    }};
}

/// Programs in languages whose only number is a double mostly divide whole numbers, and `%` takes those bit by bit.
fn remainder(a: f64, b: f64) -> f64 {
    let (dividend, divisor) = (a as i64, b as i64);
    let is_whole = |x: f64, n: i64| n as f64 == x && n.unsigned_abs() < 1 << 62;
    if is_whole(a, dividend) && is_whole(b, divisor) && divisor != 0 {
        ((dividend % divisor) as f64).copysign(a)
    } else {
        a % b
    }
}

macro_rules! float_binary {
    ($op:expr, $a:expr, $b:expr, $type:ty) => {{
        let (a, b) = (<$type>::from_slot($a), <$type>::from_slot($b));
        match $op {
            BinaryOp::Add => (a + b).slot(),
            BinaryOp::Sub => (a - b).slot(),
            BinaryOp::Mul => (a * b).slot(),
            BinaryOp::Div => (a / b).slot(),
            BinaryOp::Rem => (remainder(a.into(), b.into()) as $type).slot(),
            BinaryOp::Min | BinaryOp::Max if a.is_nan() || b.is_nan() => (a + b).slot(),
            BinaryOp::Min => std::cmp::min_by(a, b, <$type>::total_cmp).slot(),
            BinaryOp::Max => std::cmp::max_by(a, b, <$type>::total_cmp).slot(),
            BinaryOp::Compare => a.partial_cmp(&b).unwrap_or(Ordering::Less) as u64,
            BinaryOp::CompareNanGreater => a.partial_cmp(&b).unwrap_or(Ordering::Greater) as u64,
            op => unreachable!("{op:?} of {}", stringify!($type)),
        }
    }};
}

impl BinaryOp {
    /// `None` for an integer division by zero.
    #[inline(always)]
    pub fn apply(self, kind: Kind, a: u64, b: u64) -> Option<u64> {
        Some(match kind {
            Kind::Int => integer_binary!(self, a, b, i32),
            Kind::Long | Kind::Ref => integer_binary!(self, a, b, i64),
            Kind::Float => float_binary!(self, a, b, f32),
            Kind::Double => float_binary!(self, a, b, f64),
        })
    }

    pub fn result(self, operands: Kind) -> Kind {
        if matches!(self, BinaryOp::Compare | BinaryOp::CompareNanGreater) { Kind::Int } else { operands }
    }

    /// Whether the second operand is an int that counts bits.
    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr | BinaryOp::RotateLeft)
    }

    /// Whether a second operand of zero throws.
    pub fn divides(self, kind: Kind) -> bool {
        matches!(self, BinaryOp::Div | BinaryOp::Rem) && !kind.is_floating()
    }
}
