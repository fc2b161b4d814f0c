//! Register code: the one instruction set that the interpreter runs and the JIT compiles.
//!
//! A frame is an array of 64-bit slots. Every primitive and reference takes one, `long` and `double` included, and a
//! flat value takes one for each leaf:
//!
//! ```text
//! | arguments | other locals | operand stack ... | outgoing arguments |
//!                                                | arguments | other locals | ...     the callee's frame
//! ```
//!
//! A callee's frame begins at the caller's outgoing arguments, and its result comes back to the same place. An
//! instruction reads all of its operands before it writes, and writes nothing if it throws.

use super::{BinaryOp, Condition, UnaryOp};
use crate::classfile::FlatMarks;
use crate::layout::{Form, Kind, Scalar, Signature, ValueLayout};

/// A slot of the frame, or the first of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

/// The index of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pc(pub u32);

impl Reg {
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

impl Pc {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn next(self) -> Pc {
        Pc(self.0 + 1)
    }
}

/// Defines the index into one of the lists of [`RegisterCode`]. What the runtime keeps for each entry is in the same order.
macro_rules! list_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub u16);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                usize::from(self.0)
            }
        }
    };
}

list_index! {
    /// An entry of [`RegisterCode::fields`].
    FieldSiteId
}

list_index! {
    /// An entry of [`RegisterCode::calls`].
    CallSiteId
}

list_index! {
    /// An entry of [`RegisterCode::switches`].
    SwitchId
}

list_index! {
    /// An entry of [`RegisterCode::loops`].
    LoopId
}

/// An entry of the declaring class's constant pool, resolved when its instruction first runs.
pub type PoolIndex = u16;

/// Names an error that the [`Resolver`](super::Resolver) met, and keeps until the code that needs the class runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure(pub u32);

/// What `Unbox` makes of null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnNull {
    Throw,
    Default,
}

/// One instruction. What does not fit its 16 bytes is in a list of [`RegisterCode`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Instr {
    Const { dst: Reg, kind: Kind, bits: u64 },
    /// A string, class, method type, method handle or dynamic constant.
    LoadConstant { dst: Reg, kind: Kind, constant: PoolIndex },
    Move { dst: Reg, src: Reg },
    /// The runs may overlap.
    MoveRun { dst: Reg, src: Reg, count: u16 },

    /// `kind` is that of the operand, here and in `Binary` (where a shift's count is an int).
    Unary { op: UnaryOp, kind: Kind, dst: Reg, src: Reg },
    Binary { op: BinaryOp, kind: Kind, dst: Reg, a: Reg, b: Reg },
    /// Adds a constant to an int.
    Increment { dst: Reg, src: Reg, by: i32 },

    Jump { to: Pc },
    /// Compares two ints, longs or references, as signed slots.
    Branch { when: Condition, a: Reg, b: Reg, to: Pc },
    /// Compares an int with a constant, or a reference with 0.
    BranchConst { when: Condition, a: Reg, b: i32, to: Pc },
    Switch { src: Reg, table: SwitchId },
    /// The target of every backward branch: it polls for safepoints, counts, and is where compiled code takes over.
    LoopHeader { index: LoopId },
    Return { src: Reg, count: u16 },
    Throw { src: Reg },
    /// Throws what went wrong when a value class was loaded for this instruction.
    Fail { failure: Failure },

    /// The site's form says whether one slot moves or a value's run, whatever form the field turns out to have.
    GetField { dst: Reg, object: Reg, site: FieldSiteId },
    PutField { object: Reg, src: Reg, site: FieldSiteId },
    GetStatic { dst: Reg, site: FieldSiteId },
    PutStatic { src: Reg, site: FieldSiteId },

    ArrayLength { dst: Reg, array: Reg },
    /// With `Scalar::Ref` the array may be a view of a flat one, and then this boxes; `Scalar::Byte` serves booleans too.
    ArrayLoad { scalar: Scalar, dst: Reg, array: Reg, index: Reg },
    ArrayStore { scalar: Scalar, array: Reg, index: Reg, src: Reg },
    /// The array is null or known to be a flat array of exactly this value, here and in `StoreValue`.
    LoadValue { dst: Reg, array: Reg, index: Reg, value: &'static ValueLayout },
    StoreValue { array: Reg, index: Reg, src: Reg, value: &'static ValueLayout },

    New { dst: Reg, class: PoolIndex },
    /// What is left of `new` for a flat value.
    Initialize { class: PoolIndex },
    NewPrimitiveArray { dst: Reg, length: Reg, scalar: Scalar },
    NewArray { dst: Reg, length: Reg, element: PoolIndex },
    NewMultiArray { dst: Reg, lengths: Reg, dimensions: u8, class: PoolIndex },
    CheckCast { src: Reg, class: PoolIndex },
    InstanceOf { dst: Reg, src: Reg, class: PoolIndex },
    MonitorEnter { src: Reg },
    MonitorExit { src: Reg },
    /// Tells the runtime about an object, if it is one whose class watches for the event.
    Notice { src: Reg, event: Event },

    DefaultValue { dst: Reg, value: &'static ValueLayout },
    Box { dst: Reg, src: Reg, value: &'static ValueLayout },
    /// Checks the class too, so it is safe on any reference.
    Unbox { dst: Reg, src: Reg, on_null: OnNull, value: &'static ValueLayout },
    /// Ends a constructor that was called on a blank box.
    FillBox { object: Reg, src: Reg, value: &'static ValueLayout },

    /// The arguments are the run at `args`, the result comes back there, and no slot above it survives.
    Call { args: Reg, site: CallSiteId },
}

const _: () = assert!(size_of::<Instr>() == 16);

/// What the class library does with an object that the VM may have to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// `Object`'s constructor has run, which makes it finalizable.
    Constructed,
    /// Deserialization has made it, and is about to read its fields.
    FieldsAwaited,
    /// Deserialization has set its fields, or has given up.
    FieldsRead,
    /// The stream has referred back to it.
    ReadAgain,
}

impl Event {
    /// Its place in a set of events.
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// A field instruction's reference, and the form of its operand or result.
#[derive(Clone, Copy, Debug)]
pub struct FieldSite {
    pub field: PoolIndex,
    pub form: Form,
}

/// Which of the five `invoke` bytecodes a call came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invoke {
    Static,
    Special,
    Virtual,
    Interface,
    Dynamic,
}

/// A call as the caller makes it. Where the callee's marks differ, linking puts an adapter between them.
///
/// A flat constructor call is `Special` with a flat result and no receiver.
#[derive(Clone, Debug)]
pub struct CallSite {
    pub invoke: Invoke,
    pub method: PoolIndex,
    pub marks: FlatMarks,
    pub signature: Signature,
}

/// A `tableswitch` or a `lookupswitch`. Its arms are its cases, and then the default.
#[derive(Clone, Debug)]
pub struct SwitchTable {
    /// Sorted by key.
    pub cases: Box<[(i32, Pc)]>,
    pub default: Pc,
}

impl SwitchTable {
    /// The index of the case for `key`, or the number of cases for the default.
    #[inline]
    pub fn arm(&self, key: i32) -> usize {
        // Where the keys are dense, the distance from the first is the answer.
        let guess = key.wrapping_sub(self.cases.first().map_or(0, |&(key, _)| key)) as usize;
        match self.cases.get(guess) {
            Some(&(found, _)) if found == key => guess,
            _ => self.cases.binary_search_by_key(&key, |&(key, _)| key).unwrap_or(self.cases.len()),
        }
    }

    #[inline]
    pub fn target(&self, arm: usize) -> Pc {
        self.cases.get(arm).map_or(self.default, |&(_, to)| to)
    }

    pub fn targets(&self) -> impl Iterator<Item = Pc> {
        (0..=self.cases.len()).map(|arm| self.target(arm))
    }
}

/// Catches what instructions `start..end` throw; the first that fits wins.
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    pub start: Pc,
    pub end: Pc,
    pub to: Pc,
    /// `None` catches everything.
    pub catch: Option<PoolIndex>,
    /// Receives the exception.
    pub exception: Reg,
}

/// One translated method. The locking of a synchronized method is spelled out in its instructions and handlers.
#[derive(Clone, Debug, Default)]
pub struct RegisterCode {
    pub instrs: Vec<Instr>,
    /// For each instruction, the bytecode that it came from.
    pub bytecode_pcs: Vec<u16>,
    /// Slots, with room for the method's own result and for that of each call.
    pub frame_size: u16,
    pub fields: Vec<FieldSite>,
    pub calls: Vec<CallSite>,
    pub switches: Vec<SwitchTable>,
    pub handlers: Vec<Handler>,
    /// For each `LoopHeader`, the kind of every slot that holds something there.
    pub loops: Vec<Box<[Option<Kind>]>>,
}

// An index that does not fit wraps. Translation rejects such a method before anything reads it.
impl RegisterCode {
    pub(super) fn add_field_site(&mut self, site: FieldSite) -> FieldSiteId {
        self.fields.push(site);
        FieldSiteId((self.fields.len() - 1) as u16)
    }

    pub(super) fn add_call_site(&mut self, site: CallSite) -> CallSiteId {
        self.calls.push(site);
        CallSiteId((self.calls.len() - 1) as u16)
    }

    pub(super) fn add_switch(&mut self, table: SwitchTable) -> SwitchId {
        debug_assert!(table.cases.is_sorted(), "`arm` searches them");
        self.switches.push(table);
        SwitchId((self.switches.len() - 1) as u16)
    }

    pub(super) fn add_loop(&mut self, kinds: Box<[Option<Kind>]>) -> LoopId {
        self.loops.push(kinds);
        LoopId((self.loops.len() - 1) as u16)
    }
}

impl RegisterCode {
    /// The handlers that cover `pc`, each with its index, in the order in which they are tried.
    pub fn handlers_at(&self, pc: Pc) -> impl Iterator<Item = (usize, &Handler)> {
        self.handlers.iter().enumerate().filter(move |(_, handler)| (handler.start..handler.end).contains(&pc))
    }

    /// Where control can go from `pc`, exceptions aside.
    pub fn successors(&self, pc: Pc) -> impl Iterator<Item = Pc> {
        let (next, to, table) = match self.instrs[pc.index()] {
            Instr::Jump { to } => (None, Some(to), None),
            Instr::Branch { to, .. } | Instr::BranchConst { to, .. } => (Some(pc.next()), Some(to), None),
            Instr::Switch { table, .. } => (None, None, Some(&self.switches[table.index()])),
            Instr::Return { .. } | Instr::Throw { .. } | Instr::Fail { .. } => (None, None, None),
            _ => (Some(pc.next()), None, None),
        };
        next.into_iter().chain(to).chain(table.into_iter().flat_map(SwitchTable::targets))
    }
}

impl Instr {
    /// Whether a handler may be reached from here. Linking and allocation can fail too.
    pub fn can_throw(self) -> bool {
        match self {
            Instr::Binary { op, kind, .. } => op.divides(kind),
            Instr::Const { .. }
            | Instr::Move { .. }
            | Instr::MoveRun { .. }
            | Instr::Unary { .. }
            | Instr::Increment { .. }
            | Instr::Jump { .. }
            | Instr::Branch { .. }
            | Instr::BranchConst { .. }
            | Instr::Switch { .. }
            | Instr::LoopHeader { .. }
            | Instr::Return { .. }
            | Instr::DefaultValue { .. } => false,
            _ => true,
        }
    }
}
