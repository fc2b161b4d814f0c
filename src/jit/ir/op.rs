//! What nodes do.

use super::Helper;
use crate::code::{BinaryOp, UnaryOp};
use crate::layout::{Scalar, Signature};
use crate::runtime::{Class, LookupKey, Method};

/// Every comparison is one of these, perhaps with its operands swapped or its outcome negated. A NaN fails them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Equal,
    Less,
    /// Unsigned.
    Below,
    /// Only for floating point, where it is not the negation of another.
    LessOrEqual,
}

/// Accesses to different areas never touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// Class words, array lengths and metadata.
    Immutable,
    /// One leaf of the objects, or of the statics, of the class with this word.
    Field { class: u32, offset: u32 },
    /// The elements of all primitive or reference arrays of one type.
    Elements(Scalar),
    /// One leaf in all flat arrays of the value class with this word.
    ValueElements { class: u32, offset: u32 },
    /// All leaves of the objects and of the flat arrays of the class with this word, as a vector may span them.
    Leaves { class: u32 },
    /// Volatile and raw memory. An access stays where it is, and all other knowledge of memory ends there.
    Any,
}

impl Area {
    /// An area that includes this one and its neighbours.
    pub fn widened(self) -> Area {
        match self {
            Area::ValueElements { class, .. } | Area::Field { class, .. } => Area::Leaves { class },
            _ => self,
        }
    }

    fn overlaps(self, other: Area) -> bool {
        self == other || self == other.widened() || self.widened() == other
    }
}

/// Memory at the sum of the first argument, the offset and, if there is one, the second argument. A store takes its
/// value last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub scalar: Scalar,
    pub offset: i32,
    pub area: Area,
}

impl Access {
    /// The scalar of a load that extends one byte with zeros. Java has no such type, but that is how it loads a boolean,
    /// and so the optimizer takes any such load to yield 0 to 255.
    pub const UNSIGNED_BYTE: Scalar = Scalar::Boolean;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    CompareAndExchange,
    Add,
    Exchange,
}

/// What a class's lookup cache can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// 1 or 0.
    IsSubtypeOf(&'static Class),
    /// The address of a method, or 0 if the call would throw.
    Implementation(&'static Method),
}

impl Question {
    pub fn key(self) -> LookupKey {
        match self {
            Question::IsSubtypeOf(class) => class.lookup_key(),
            Question::Implementation(method) => method.lookup_key(),
        }
    }
}

/// What the optimizer must respect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// It depends on its arguments alone, and may run anywhere.
    Pure,
    /// As `Pure`, but it is safe only after the checks that stand before it.
    Checked,
    /// Its result depends on memory.
    Reads,
    /// It must stay, but leaves the program's memory as it is.
    Stays,
    /// It changes one area.
    Writes(Area),
    /// It may change anything.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u64),
    /// A slot of the arguments or, on entry at a loop, of the interpreter's frame.
    Parameter(u16),
    Phi,
    /// It has been replaced by its argument.
    Alias,
    /// The address of the current thread.
    Thread,

    Unary(UnaryOp),
    /// A division has been guarded against zero.
    Binary(BinaryOp),
    /// 1 or 0; in a vector, all ones or 0.
    Compare(Test),
    /// The second argument unless the first is 0, and else the third.
    Select,
    /// An int that is not negative, times a stride, as a long.
    Scale(u32),
    /// A vector with one value in all lanes, or with one argument in each.
    Pack,
    Lane(u8),
    /// An operation on a vector of ints, as twice as many 16-bit lanes.
    InHalves(BinaryOp),
    /// A vector of two doubles or longs, each chosen among the lanes of another.
    Shuffle([u8; 2]),

    /// For a vector of ints, narrower elements are widened; a store narrows them.
    Load(Access),
    Store(Access),
    /// Takes a base, an offset and its operands, and yields what was there before.
    Atomic(Atomic, Scalar),
    /// Orders all earlier accesses before later ones; only a `full` one costs an instruction.
    Fence {
        full: bool,
    },
    /// Takes a class word.
    Lookup(Question),

    New(&'static Class),
    /// Takes a length that is not negative.
    NewArray(&'static Class),
    MonitorEnter,
    MonitorExit,
    /// Keeps an object reachable up to here.
    KeepAlive,

    /// Deoptimizes unless its argument is, or is not, 0.
    Guard {
        expected: bool,
    },
    /// Deoptimizes if one of the code's assumptions has ceased to hold.
    StillValid,
    /// Ends a preheader, and holds the state for guards that are moved there.
    LoopEntry,
    /// Lets other threads stop this one.
    Poll,
    /// Tests the stack's depth, and polls.
    Enter,

    /// Takes a method and its arguments. If it `is_caught`, the nodes that follow look for an exception themselves.
    Call {
        signature: SignatureRef,
        is_caught: bool,
    },
    /// Has the interpreter run the instruction at this node's position. For a call, it only selects the method.
    Step {
        is_caught: bool,
        awaits_link: bool,
    },
    /// One slot of the result of the `Call` or `Step` that stands just before.
    Result(u16),
    Helper(Helper),
}

/// A signature, compared by address.
#[derive(Clone, Copy, Debug)]
pub struct SignatureRef(pub &'static Signature);

impl PartialEq for SignatureRef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for SignatureRef {}

impl std::hash::Hash for SignatureRef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Op {
    pub fn effect(&self) -> Effect {
        match *self {
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Lookup(_) => Effect::Checked,
            Op::Const(_) | Op::Thread | Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Scale(_) => {
                Effect::Pure
            }
            Op::Pack | Op::Lane(_) | Op::InHalves(_) | Op::Shuffle(_) => Effect::Pure,
            Op::Load(Access { area: Area::Immutable, .. }) => Effect::Checked,
            Op::Load(Access { area: Area::Any, .. }) | Op::Store(Access { area: Area::Any, .. }) => Effect::Unknown,
            Op::Load(_) | Op::Parameter(_) | Op::Phi | Op::Alias | Op::Result(_) => Effect::Reads,
            Op::New(_) | Op::NewArray(_) => Effect::Reads,
            Op::Store(access) => Effect::Writes(access.area),
            Op::KeepAlive | Op::Guard { .. } | Op::StillValid | Op::LoopEntry | Op::Poll | Op::Enter => Effect::Stays,
            Op::Atomic(..) | Op::Fence { .. } | Op::MonitorEnter | Op::MonitorExit => Effect::Unknown,
            Op::Call { .. } | Op::Step { .. } => Effect::Unknown,
            Op::Helper(helper) => helper.effect,
        }
    }

    /// Whether the collector may run during it.
    pub fn is_safepoint(&self) -> bool {
        match self {
            Op::New(_) | Op::NewArray(_) | Op::MonitorEnter | Op::MonitorExit | Op::Poll | Op::Enter => true,
            Op::Call { .. } | Op::Step { .. } => true,
            Op::Helper(helper) => helper.enters_runtime,
            _ => false,
        }
    }
}

impl Effect {
    /// Whether two nodes with the same arguments are the same.
    pub fn is_repeatable(self) -> bool {
        matches!(self, Effect::Pure | Effect::Checked)
    }

    /// Whether it can go when nothing uses its result.
    pub fn is_removable(self) -> bool {
        matches!(self, Effect::Pure | Effect::Checked | Effect::Reads)
    }

    /// Whether it may change what a load from `area` gives.
    pub fn clobbers(self, area: Area) -> bool {
        area != Area::Immutable
            && (self == Effect::Unknown || matches!(self, Effect::Writes(written) if written.overlaps(area)))
    }
}
