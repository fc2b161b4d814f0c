//! The lazy operand stack, which is what makes register code shorter than bytecode.
//!
//! Every operand has a *home* on the stack, but loading a local or a constant only notes where it is. It is moved home
//! (*settled*) when it must be: for a call, at a jump, or because its local is about to change. An operand may also
//! stand for one below it, never for one above. Storing a result redirects the instruction that produced it.

use std::ops::Range;

use crate::code::{Instr, OnNull, Pc, Reg, RegisterCode, UnaryOp};
use crate::layout::{Form, Scalar};

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Slot(usize),
    Constant(u64),
    /// It exists only as a type: a return address, an unfinished value, or the `new` of a flat one.
    Nowhere,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// For an int, the narrowest type that it is known to fit.
    pub form: Form,
    pub place: Place,
    pub home: usize,
    /// The slots of its home. Even a value without fields has one, so that boxing never needs more room.
    pub extent: usize,
    /// The `new` instruction of an uninitialized object.
    pub made_at: Option<u16>,
}

impl Operand {
    /// Whether it is an int that needs no narrowing to be a `scalar`, or no int at all.
    pub fn fits(&self, scalar: Scalar) -> bool {
        match (self.place, self.form) {
            (Place::Constant(bits), _) => scalar.narrow(bits) == bits,
            (_, Form::Scalar(known)) if known == scalar || known == Scalar::Boolean => true,
            (_, known) => narrowing(scalar).is_none() || (known, scalar) == (Form::Scalar(Scalar::Byte), Scalar::Short),
        }
    }

    fn is_within(&self, slots: &Range<usize>) -> bool {
        matches!(self.place, Place::Slot(slot) if slot < slots.end && slots.start < slot + self.form.width())
    }
}

fn narrowing(scalar: Scalar) -> Option<UnaryOp> {
    match scalar {
        Scalar::Boolean => Some(UnaryOp::ToBoolean),
        Scalar::Byte => Some(UnaryOp::ToByte),
        Scalar::Char => Some(UnaryOp::ToChar),
        Scalar::Short => Some(UnaryOp::ToShort),
        _ => None,
    }
}

/// Slots past the range of a [`Reg`] are caught when the size of the frame is checked.
pub fn reg(slot: usize) -> Reg {
    Reg(slot as u16)
}

/// The code so far, and the operand stack at its end.
#[derive(Default)]
pub struct Emitter {
    pub code: RegisterCode,
    pub stack: Vec<Operand>,
    /// The offset of the bytecode that is being translated.
    pub bytecode_pc: u16,
    pub frame_size: usize,
    stack_base: usize,
    /// Instructions before this one belong to other blocks, and may not be rewritten.
    block_start: usize,
}

impl Emitter {
    pub fn new(stack_base: usize, bytecode_length: usize) -> Emitter {
        let capacity = bytecode_length / 2 + 2;
        let code = RegisterCode {
            instrs: Vec::with_capacity(capacity),
            bytecode_pcs: Vec::with_capacity(capacity),
            ..RegisterCode::default()
        };
        Emitter { code, stack: Vec::with_capacity(8), frame_size: stack_base, stack_base, ..Emitter::default() }
    }

    /// Where the next instruction goes.
    pub fn here(&self) -> Pc {
        Pc(self.code.instrs.len() as u32)
    }

    #[inline]
    pub fn emit(&mut self, instr: Instr) {
        self.code.instrs.push(instr);
        self.code.bytecode_pcs.push(self.bytecode_pc);
    }

    /// The last instruction, if nothing can jump past it.
    pub fn last(&self) -> Option<Instr> {
        self.code.instrs[self.block_start..].last().copied()
    }

    /// Takes back the last instruction.
    pub fn retract(&mut self) {
        debug_assert!(self.last().is_some(), "only the current block may be rewritten");
        self.code.instrs.pop();
        self.code.bytecode_pcs.pop();
    }

    pub fn start_block(&mut self) {
        self.block_start = self.code.instrs.len();
        self.stack.clear();
    }

    /// The home of the next operand.
    #[inline]
    pub fn top(&self) -> usize {
        self.stack.last().map_or(self.stack_base, |top| top.home + top.extent)
    }

    /// Makes the frame hold the slots below `end`.
    #[inline]
    pub fn reserve(&mut self, end: usize) {
        self.frame_size = self.frame_size.max(end);
    }

    #[inline]
    pub fn push(&mut self, form: Form, place: Place) {
        self.push_like(Operand { form, place, home: 0, extent: form.width().max(1), made_at: None });
    }

    /// Pushes an operand with a new home.
    #[inline]
    pub fn push_like(&mut self, operand: Operand) {
        let home = self.top();
        self.reserve(home + operand.extent);
        self.stack.push(Operand { home, ..operand });
    }

    /// Pushes the result of an instruction, which is told where to put it.
    #[inline]
    pub fn produce(&mut self, form: Form, instr: impl FnOnce(Reg) -> Instr) {
        let home = self.top();
        self.push(form, Place::Slot(home));
        self.emit(instr(reg(home)));
    }

    #[inline]
    pub fn pop(&mut self) -> Operand {
        self.stack.pop().expect("type flow has checked the height of the stack")
    }

    /// Pops an operand and gives its slots, boxing or unboxing it if it has another form.
    #[inline]
    pub fn pop_as(&mut self, form: Form) -> Reg {
        let operand = self.pop();
        self.locate(operand, form)
    }

    /// Pops a primitive or a reference, boxing a value.
    #[inline]
    pub fn pop_scalar(&mut self) -> Reg {
        self.pop_as(Form::REF)
    }

    /// The slots of an operand that has just been popped.
    #[inline]
    pub fn locate(&mut self, operand: Operand, form: Form) -> Reg {
        match operand.place {
            Place::Slot(slot) if operand.form.value() == form.value() => reg(slot),
            _ => {
                self.deliver(operand, form, operand.home);
                reg(operand.home)
            }
        }
    }

    /// Puts an operand into the slots at `to`, boxing or unboxing it if it has another form.
    pub fn deliver(&mut self, operand: Operand, form: Form, to: usize) {
        let dst = reg(to);
        self.reserve(to + form.width());
        match (operand.place, operand.form, form) {
            (Place::Nowhere, ..) => {}
            (_, from, Form::Flat(value)) if from != form => {
                let src = self.locate(operand, Form::REF);
                self.emit(Instr::Unbox { dst, src, on_null: OnNull::Throw, value });
            }
            (Place::Constant(bits), Form::Scalar(scalar), _) => {
                self.emit(Instr::Const { dst, kind: scalar.kind(), bits })
            }
            (Place::Constant(_), Form::Flat(_), _) => unreachable!("a flat value is never a constant"),
            (Place::Slot(from), Form::Flat(value), Form::Scalar(_)) => {
                self.emit(Instr::Box { dst, src: reg(from), value })
            }
            (Place::Slot(from), ..) => self.copy(to, from, form.width()),
        }
    }

    pub fn copy(&mut self, to: usize, from: usize, width: usize) {
        let (dst, src) = (reg(to), reg(from));
        match width {
            _ if to == from || width == 0 => {}
            1 => self.emit(Instr::Move { dst, src }),
            _ => self.emit(Instr::MoveRun { dst, src, count: width as u16 }),
        }
    }

    /// Moves home the operands from `first` on that `is_due` picks.
    #[inline]
    pub fn settle(&mut self, first: usize, is_due: impl Fn(&Operand) -> bool) {
        for index in first..self.stack.len() {
            let operand = self.stack[index];
            if operand.place != Place::Slot(operand.home) && operand.place != Place::Nowhere && is_due(&operand) {
                self.deliver(operand, operand.form, operand.home);
                self.stack[index].place = Place::Slot(operand.home);
            }
        }
    }

    /// Makes the operands from `first` on independent of each other's homes.
    pub fn separate(&mut self, first: usize) {
        let stack = self.stack_base..usize::MAX;
        self.settle(first, |operand| operand.is_within(&stack));
    }

    /// Narrows the top operand to a boolean, a byte, a char or a short, unless it is known to fit.
    pub fn narrow(&mut self, scalar: Scalar) {
        if let Some(op) = narrowing(scalar)
            && self.stack.last().is_some_and(|top| !top.fits(scalar))
        {
            let src = self.pop_scalar();
            self.produce(Form::Scalar(scalar), |dst| Instr::Unary { op, kind: scalar.kind(), dst, src });
        }
    }

    /// Pops an operand into slots outside the stack.
    pub fn store(&mut self, form: Form, to: usize) {
        let operand = self.pop();
        let target = to..to + form.width();
        self.settle(0, |other| other.is_within(&target));
        match operand.place {
            Place::Slot(from)
                if operand.form.value() == form.value() && self.redirect(from..from + form.width(), to) => {}
            _ => self.deliver(operand, form, to),
        }
    }

    /// If the last instruction wrote exactly this part of the stack, lets it write to `to` instead.
    fn redirect(&mut self, from: Range<usize>, to: usize) -> bool {
        if from.start < self.stack_base
            || self.last().is_none()
            || self.code.operands(Pc(self.here().0 - 1)).writes != from
        {
            return false;
        }
        let Some(dst) = self.code.instrs.last_mut().and_then(destination) else { return false };
        *dst = reg(to);
        for operand in &mut self.stack {
            match operand.place {
                Place::Slot(slot) if from.contains(&slot) => operand.place = Place::Slot(slot - from.start + to),
                _ => {}
            }
        }
        true
    }

    /// Inserts a copy of the top `count` operands below the `under` operands that are beneath them.
    pub fn duplicate(&mut self, count: usize, under: usize) {
        let top = self.stack.len() - count;
        if under == 0 {
            for index in top..top + count {
                self.push_like(self.stack[index]);
            }
            return;
        }
        let first = top - under;
        self.separate(first);
        let old: smallvec::SmallVec<[Operand; 4]> = self.stack.drain(first..).collect();
        for &operand in old[under..].iter().chain(&old) {
            self.push_like(operand);
        }
        // Everything moves up, the highest first. The inserted copy then comes from where its original has gone.
        for index in (first..self.stack.len()).rev() {
            let original = if index < first + count { index + count + under } else { index };
            let Operand { place, form, .. } = self.stack[original];
            if let Place::Slot(from) = place
                && from >= self.stack_base
            {
                let home = self.stack[index].home;
                self.copy(home, from, form.width());
                self.stack[index].place = Place::Slot(home);
            }
        }
    }
}

fn destination(instr: &mut Instr) -> Option<&mut Reg> {
    use Instr::*;
    match instr {
        Const { dst, .. }
        | LoadConstant { dst, .. }
        | Move { dst, .. }
        | MoveRun { dst, .. }
        | Unary { dst, .. }
        | Binary { dst, .. }
        | Increment { dst, .. }
        | GetField { dst, .. }
        | GetStatic { dst, .. }
        | ArrayLength { dst, .. }
        | ArrayLoad { dst, .. }
        | LoadValue { dst, .. }
        | New { dst, .. }
        | NewPrimitiveArray { dst, .. }
        | NewArray { dst, .. }
        | NewMultiArray { dst, .. }
        | InstanceOf { dst, .. }
        | DefaultValue { dst, .. }
        | Box { dst, .. }
        | Unbox { dst, .. } => Some(dst),
        _ => None,
    }
}
