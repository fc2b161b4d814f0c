//! What an instruction turned out to do, once the types of its operands are known.

use smallvec::SmallVec;

use super::Marker;
use super::subroutine::Context;
use crate::classfile::{FlatMarks, Switch};
use crate::code::{BinaryOp, Condition, Invoke, PoolIndex, UnaryOp};
use crate::layout::{Kind, Scalar};

/// A `flat` names the value class of a result that the following marker makes flat; that marker is then part of the
/// action. Counts are of stack entries, not of words.
#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Action<'a> {
    Constant { kind: Kind, bits: u64 },
    LoadConstant { kind: Kind, constant: PoolIndex },
    Load(u16),
    Store(u16),
    Increment { local: u16, amount: i16 },

    Drop(usize),
    /// Inserts a copy of the top `count` entries below the `under` entries that are beneath them.
    Copy { count: usize, under: usize },
    Swap,

    Unary(UnaryOp, Kind),
    Binary(BinaryOp, Kind),

    /// With one operand, it is compared with zero or null.
    If { when: Condition, operands: usize, target: u32 },
    Goto(u32),
    Switch(Switch<'a>),
    EnterSubroutine(u32),
    LeaveSubroutine(Context),
    Return,
    Throw,

    /// `exact` says that the array is known to be an array of the flat value.
    ArrayLoad { scalar: Scalar, flat: Option<&'a str>, exact: bool },
    ArrayStore { scalar: Scalar, exact: bool },
    ArrayLength,

    GetField { field: PoolIndex, holder: Holder, scalar: Scalar, flat: Option<&'a str> },
    PutField { field: PoolIndex, holder: Holder, scalar: Scalar, stays_flat: bool },
    Call(Call<'a>),
    Convert(Marker, &'a str),

    New(PoolIndex),
    NewPrimitiveArray(Scalar),
    NewArray(PoolIndex),
    NewMultiArray { class: PoolIndex, dimensions: u8 },
    CheckCast(PoolIndex),
    InstanceOf(PoolIndex),
    MonitorEnter,
    MonitorExit,
}

/// What a field belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Class,
    Object,
    Value,
    UnfinishedValue,
}

#[derive(Clone, Debug)]
pub struct Call<'a> {
    pub invoke: Invoke,
    pub method: PoolIndex,
    pub receiver: Receiver,
    pub marks: FlatMarks,
    pub parameters: SmallVec<[Scalar; 16]>,
    pub result: Option<Scalar>,
    pub flat: Option<&'a str>,
}

/// What lies below the arguments of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    None,
    Passed,
    /// The object that a constructor initializes.
    Blank,
    /// Two references to a `new V`, in whose place the constructor leaves a flat value.
    NewValue,
    /// The value under construction, which `this(...)` makes whole.
    UnfinishedValue,
}

impl Action<'_> {
    /// Whether control can reach the next instruction.
    pub fn continues(&self) -> bool {
        use Action::*;
        !matches!(self, Goto(_) | Switch(_) | EnterSubroutine(_) | LeaveSubroutine(_) | Return | Throw)
    }

    /// Whether the marker after the instruction is part of this action.
    pub fn includes_marker(&self) -> bool {
        use Action::*;
        matches!(
            self,
            ArrayLoad { flat: Some(_), .. } | GetField { flat: Some(_), .. } | Call(self::Call { flat: Some(_), .. })
        )
    }

    /// Whether the types of locals may have changed.
    pub fn changes_locals(&self) -> bool {
        matches!(self, Action::Store(_) | Action::New(_)) || self.constructs()
    }

    pub fn constructs(&self) -> bool {
        matches!(self, Action::Call(Call { receiver: Receiver::Blank | Receiver::NewValue, .. }))
    }
}
