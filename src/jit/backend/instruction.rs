//! One step for the register allocator: its operands, and the processor's instructions that use them.

use iced_x86::{Code, Register};
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, VReg};
use smallvec::SmallVec;

use super::assembler::{Condition, Label};
use super::registers::Size;
use crate::jit::ir::Position;
use crate::jit::site::Service;

/// The place of an operand among those of its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u16);

impl Slot {
    pub fn sized(self, size: Size) -> Arg {
        Arg::Operand(self, size)
    }

    pub fn byte(self) -> Arg {
        self.sized(Size::Byte)
    }

    pub fn int(self) -> Arg {
        self.sized(Size::Int)
    }

    pub fn long(self) -> Arg {
        self.sized(Size::Long)
    }

    pub fn xmm(self) -> Arg {
        self.sized(Size::Xmm)
    }

    /// The memory at an offset from the address that it holds.
    pub fn at(self, offset: usize) -> Arg {
        Arg::Memory(Address::new(Base::Register(self), offset as i32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base<R> {
    None,
    Register(R),
    Fixed(Register),
}

/// `base + index * scale + offset`, in virtual registers or in an instruction's slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<R> {
    pub base: Base<R>,
    pub index: Option<R>,
    pub scale: u8,
    pub offset: i32,
}

impl<R> Address<R> {
    pub fn new(base: Base<R>, offset: i32) -> Address<R> {
        Address { base, index: None, scale: 1, offset }
    }

    pub fn in_thread(offset: usize) -> Address<R> {
        Address::new(Base::Fixed(super::registers::THREAD), offset as i32)
    }

    pub fn indexed(self, index: R, scale: u8) -> Address<R> {
        Address { index: Some(index), scale, ..self }
    }
}

/// What a processor's instruction can read through its `r/m` field.
#[derive(Clone, Copy)]
pub enum Input {
    /// In a register, or else in its spill slot.
    Value(VReg),
    Memory(Address<VReg>),
    Constant(Label),
}

/// An operand of a processor's instruction.
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Operand(Slot, Size),
    Fixed(Register),
    Memory(Address<Slot>),
    /// What lies at a label, after the code.
    Constant(Label),
    Immediate(i64),
}

/// A way to the interpreter: one of the function's exit points, and the first of the operands that it reads.
#[derive(Clone, Copy)]
pub struct Departure {
    pub exit: u32,
    pub first: Slot,
}

/// Where an exception from a call goes on.
#[derive(Clone, Copy)]
pub enum OnThrow {
    Unwind,
    /// After the call, where the code looks for it.
    Resume,
    Depart(Departure),
}

/// What the runtime must know about the call that has just been made.
#[derive(Clone)]
pub struct SitePlan {
    pub service: Service,
    /// What the service reads and writes.
    pub operands: Vec<Slot>,
    pub on_throw: OnThrow,
}

#[derive(Clone)]
pub enum Piece {
    Op(Code, SmallVec<[Arg; 4]>),
    /// The next operation is atomic.
    Lock,
    Bind(Label),
    /// Always, without a condition.
    Jump(Option<Condition>, Label),
    Branch {
        when: Condition,
        yes: Label,
        no: Label,
    },
    Depart(Option<Condition>, Departure),
    /// Does nothing until the code is invalidated, and then departs.
    DepartOnceInvalid(Departure),
    Site(Box<SitePlan>),
    /// The pieces from here on are laid out after all blocks.
    OutOfLine,
    PushFrame,
    PopFrame,
}

/// What an instruction does to the flow of control.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// The collector may run in a slow path that keeps all registers.
    Safepoint,
    /// It may run in a call that keeps none.
    Call,
    /// It ends a block, and goes to the block's successors.
    Branch,
    Leave,
}

#[derive(Default)]
pub struct Instruction {
    pub operands: SmallVec<[Operand; 4]>,
    pub pieces: SmallVec<[Piece; 1]>,
    pub clobbers: PRegSet,
    pub role: Role,
    pub position: Option<Position>,
}

impl Instruction {
    pub fn with_role(role: Role) -> Instruction {
        Instruction { role, ..Instruction::default() }
    }

    /// The slot that the next operand will get.
    pub fn next_slot(&self) -> Slot {
        // Past the limit the allocator refuses the function.
        Slot(self.operands.len().try_into().unwrap_or(u16::MAX))
    }

    pub fn operand(&mut self, operand: Operand) -> Slot {
        let slot = self.next_slot();
        self.operands.push(operand);
        slot
    }

    pub fn read(&mut self, value: VReg) -> Slot {
        self.operand(Operand::reg_use(value))
    }

    pub fn read_in(&mut self, value: VReg, register: PReg) -> Slot {
        self.operand(Operand::reg_fixed_use(value, register))
    }

    /// A value that may be anywhere, and for a call must still be there when it returns.
    pub fn mention(&mut self, value: VReg) -> Slot {
        let when = if self.role == Role::Call { OperandPos::Late } else { OperandPos::Early };
        self.operand(Operand::new(value, OperandConstraint::Any, OperandKind::Use, when))
    }

    /// A result that may share its register with an input, and so is written only once all have been read.
    pub fn write(&mut self, value: VReg) -> Slot {
        self.operand(Operand::reg_def(value))
    }

    /// A result, or a temporary, with a register of its own.
    pub fn write_early(&mut self, value: VReg) -> Slot {
        self.operand(Operand::reg_def_at_start(value))
    }

    pub fn write_in(&mut self, value: VReg, register: PReg) -> Slot {
        self.clobbers.remove(register);
        self.operand(Operand::reg_fixed_def(value, register))
    }

    /// A result that starts as a copy of `input`.
    pub fn update(&mut self, value: VReg, input: VReg) -> Slot {
        let input = self.read(input);
        self.operand(Operand::reg_reuse_def(value, input.0.into()))
    }

    pub fn memory(&mut self, Address { base, index, scale, offset }: Address<VReg>) -> Arg {
        let base = match base {
            Base::None => Base::None,
            Base::Register(base) => Base::Register(self.read(base)),
            Base::Fixed(register) => Base::Fixed(register),
        };
        Arg::Memory(Address { base, index: index.map(|index| self.read(index)), scale, offset })
    }

    pub fn input(&mut self, input: Input, size: Size) -> Arg {
        match input {
            Input::Value(value) => self.operand(Operand::any_use(value)).sized(size),
            Input::Memory(address) => self.memory(address),
            Input::Constant(label) => Arg::Constant(label),
        }
    }

    pub fn op<const N: usize>(&mut self, code: Code, args: [Arg; N]) {
        self.pieces.push(Piece::Op(code, SmallVec::from_slice(&args)));
    }

    pub fn piece(&mut self, piece: Piece) {
        self.pieces.push(piece);
    }

    pub fn jump(&mut self, to: Label) {
        self.pieces.push(Piece::Jump(None, to));
    }

    pub fn jump_if(&mut self, when: Condition, to: Label) {
        self.pieces.push(Piece::Jump(Some(when), to));
    }

    pub fn bind(&mut self, label: Label) {
        self.pieces.push(Piece::Bind(label));
    }
}

pub fn immediate(number: impl Into<i64>) -> Arg {
    Arg::Immediate(number.into())
}
