//! Translates verified bytecode to register code.
//!
//! Code is emitted while types flow, block by block in the order of the bytecode, and for most methods that one pass is
//! all. When a pass learns something too late (a loop changes a type, a local holds a wide value, a `new` turns out to
//! be flat), its code is thrown away and the next pass starts with that knowledge.

mod control;
mod notices;
mod objects;
mod operands;
mod slots;
#[cfg(test)]
mod tests;

use smallvec::SmallVec;

use super::error::{Result, ensure, reject};
use super::flow::{Action, Block, Flow, Rules, Subtyping, Type};
use super::{BinaryOp, Instr, RegisterCode, Resolver, UnaryOp, VerifyError};
use crate::classfile::{AccessFlags, CONSTRUCTOR, ClassFile, FlatMarks, MethodInfo};
use crate::layout::{Form, Kind, Scalar, Signature, ValueLayout};
use control::Label;
use objects::Allocations;
use operands::{Emitter, Operand, Place, reg};
use slots::{ArgumentSize, Slots};

/// Translates a method that takes its arguments and gives its result as `signature` says.
pub fn translate(
    class: &'static ClassFile<'static>,
    method: &'static MethodInfo<'static>,
    signature: &Signature,
    resolver: &mut dyn Resolver,
) -> std::result::Result<RegisterCode, VerifyError> {
    let mut translator =
        Translator::new(class, method, signature, resolver).map_err(|error| error.located(class, method, 0))?;
    translator.run().map_err(|error| error.located(class, method, translator.flow.pc))
}

/// A read of a local variable, and where that variable then is.
pub struct LocalRead {
    pub bytecode_pc: u32,
    pub local: usize,
    pub first_slot: usize,
    pub form: Form,
}

/// Translates a method again, for a tool that wants to call slots by the names of their variables.
pub fn local_reads(
    class: &'static ClassFile<'static>,
    method: &'static MethodInfo<'static>,
    signature: &Signature,
    resolver: &mut dyn Resolver,
) -> std::result::Result<Vec<LocalRead>, VerifyError> {
    let mut translator = Translator { reads: Some(Vec::new()), ..Translator::new(class, method, signature, resolver)? };
    translator.run()?;
    Ok(translator.reads.unwrap_or_default())
}

struct Translator<'t> {
    flow: Flow<'static, 'static>,
    signature: &'t Signature,
    resolver: &'t mut dyn Resolver,
    /// The value classes met so far.
    layouts: SmallVec<[(&'static str, &'static ValueLayout); 4]>,
    slots: Slots,
    allocations: Allocations,
    /// One for each block.
    labels: SmallVec<[Label; 16]>,
    block: Block,
    out: Emitter,
    reads: Option<Vec<LocalRead>>,
}

impl<'t> Translator<'t> {
    fn new(
        class: &'static ClassFile<'static>,
        method: &'static MethodInfo<'static>,
        signature: &'t Signature,
        resolver: &'t mut dyn Resolver,
    ) -> Result<Self> {
        let values = signature.parameters.iter().chain(&signature.result).filter_map(|form| form.value());
        let layouts: SmallVec<_> = values.map(|value| (value.name, value)).collect();
        let tracks_values = class.knows_values && !method.keeps_boxes() || !layouts.is_empty();
        let subtyping = if tracks_values { Subtyping::Names } else { Subtyping::Kinds };
        let builds_value = class.value.is_some() && method.name == CONSTRUCTOR;
        let marks = marks_of(signature, !method.is_static() && !builds_value);
        let (rules, initial) = Rules::new(class, method, marks, subtyping)?;

        let words = |form: &Form| if matches!(form, Form::Scalar(Scalar::Long | Scalar::Double)) { 2 } else { 1 };
        let first_local = usize::from(builds_value);
        let fits = first_local + signature.parameters.iter().map(words).sum::<usize>() == initial.locals.len();
        ensure!(
            fits && (!builds_value || signature.result.and_then(Form::value).is_some()),
            "The signature does not fit the descriptor"
        );
        let is_synchronized = method.flags.contains(AccessFlags::SYNCHRONIZED);
        ensure!(!(is_synchronized && (builds_value || marks.receiver())), "A value has no monitor to lock");
        let reserved = if builds_value { signature.result_width() } else { is_synchronized.into() };
        let arguments =
            signature.parameters.iter().map(|form| ArgumentSize { locals: words(form), slots: form.width() });
        let slots = Slots::new(rules.code.max_locals, first_local, arguments, reserved);

        let flow = Flow::new(rules, initial)?;
        let labels = Label::guess(&flow)?;
        Ok(Translator {
            flow,
            signature,
            resolver,
            layouts,
            slots,
            allocations: Allocations::default(),
            labels,
            block: 0,
            out: Emitter::default(),
            reads: None,
        })
    }

    fn run(&mut self) -> Result<RegisterCode> {
        loop {
            self.out = Emitter::new(self.slots.stack_base(), self.flow.rules.code.bytecode.len());
            if let Some(reads) = &mut self.reads {
                reads.clear();
            }
            self.prologue();
            self.block = 0;
            while self.block < self.flow.block_count() {
                if self.flow.enter(self.block)? {
                    self.translate_block()?;
                }
                self.block += 1;
            }
            let lessons =
                [!self.flow.is_settled(), self.slots.rearrange(), self.allocations.take_change(), self.correct_loops()];
            if !lessons.contains(&true) {
                return self.finish();
            }
        }
    }

    fn translate_block(&mut self) -> Result<()> {
        self.start_block()?;
        loop {
            if let Some(next) = self.flow.fall_through()? {
                self.jump(next);
                return Ok(());
            }
            let step = self.flow.advance();
            let action = step.as_ref().map_err(Clone::clone)?;
            self.out.bytecode_pc = self.flow.pc as u16;
            match self.translate_action(action) {
                Ok(()) if action.continues() => {}
                // A class that cannot be loaded is an error only for whoever runs this far.
                Err(VerifyError::Unloadable(failure)) => {
                    self.out.emit(Instr::Fail { failure });
                    return Ok(());
                }
                end => return end,
            }
        }
    }

    #[inline]
    fn translate_action(&mut self, action: &Action<'static>) -> Result<()> {
        let out = &mut self.out;
        let target = self.flow.target;
        match *action {
            Action::Constant { kind, bits } => out.push(form_of(kind), Place::Constant(bits)),
            Action::LoadConstant { kind, constant } => {
                out.produce(form_of(kind), |dst| Instr::LoadConstant { dst, kind, constant })
            }
            Action::Load(local) => self.load(local.into())?,
            Action::Store(local) => match out.stack.last() {
                Some(&Operand { form, place: Place::Slot(_) | Place::Constant(_), .. }) => {
                    out.store(form, self.slots.local(local.into(), form.width()))
                }
                _ => _ = out.pop(),
            },
            Action::Increment { local, amount } => {
                let slot = self.slots.local(local.into(), 1);
                out.settle(0, |operand| operand.place == Place::Slot(slot));
                out.emit(Instr::Increment { dst: reg(slot), src: reg(slot), by: amount.into() });
            }
            Action::Drop(count) => out.stack.truncate(out.stack.len() - count),
            Action::Copy { count, under } => out.duplicate(count, under),
            Action::Swap => {
                out.duplicate(1, 1);
                out.pop();
            }
            Action::Unary(op, kind) => self.unary(op, kind),
            Action::Binary(op, kind) => self.binary(op, kind),
            Action::If { when, operands, .. } => self.branch(when, operands, target),
            Action::Goto(_) | Action::LeaveSubroutine(_) => self.jump(target),
            Action::EnterSubroutine(_) => {
                out.push(Form::REF, Place::Nowhere);
                self.jump(target);
            }
            Action::Switch(switch) => self.switch(switch)?,
            Action::Return => self.leave(),
            Action::Throw => {
                let src = out.pop_scalar();
                out.emit(Instr::Throw { src });
            }
            Action::ArrayLoad { scalar, flat, exact } => self.array_load(scalar, flat, exact)?,
            Action::ArrayStore { scalar, exact } => self.array_store(scalar, exact),
            Action::ArrayLength => {
                let array = out.pop_scalar();
                out.produce(INT, |dst| Instr::ArrayLength { dst, array });
            }
            Action::GetField { field, holder, scalar, flat } => self.get_field(field, holder, scalar, flat)?,
            Action::PutField { field, holder, scalar, stays_flat } => {
                self.put_field(field, holder, scalar, stays_flat)?
            }
            Action::Call(ref call) => self.call(call)?,
            Action::Convert(marker, class) => self.convert(marker, class)?,
            Action::New(class) => self.new_object(class),
            Action::NewPrimitiveArray(scalar) => {
                let length = out.pop_scalar();
                out.produce(Form::REF, |dst| Instr::NewPrimitiveArray { dst, length, scalar });
            }
            Action::NewArray(element) => {
                let length = out.pop_scalar();
                out.produce(Form::REF, |dst| Instr::NewArray { dst, length, element });
            }
            Action::NewMultiArray { class, dimensions } => {
                let first = out.stack.len() - usize::from(dimensions);
                out.settle(first, |_| true);
                out.stack.truncate(first);
                out.produce(Form::REF, |dst| Instr::NewMultiArray { dst, lengths: dst, dimensions, class });
            }
            Action::CheckCast(class) => {
                let src = out.pop_scalar();
                out.push(Form::REF, Place::Slot(src.index()));
                out.emit(Instr::CheckCast { src, class });
            }
            Action::InstanceOf(class) => {
                let src = out.pop_scalar();
                out.produce(Form::Scalar(Scalar::Boolean), |dst| Instr::InstanceOf { dst, src, class });
            }
            Action::MonitorEnter | Action::MonitorExit => {
                self.need_objects(1);
                let src = self.out.pop_scalar();
                self.out.emit(if matches!(action, Action::MonitorEnter) {
                    Instr::MonitorEnter { src }
                } else {
                    Instr::MonitorExit { src }
                });
            }
        }
        Ok(())
    }

    fn layout(&mut self, class: &'static str) -> Result<&'static ValueLayout> {
        if let Some(&(_, known)) = self.layouts.iter().find(|(name, _)| *name == class) {
            return Ok(known);
        }
        let layout = self.resolver.value_layout(class)?;
        self.layouts.push((class, layout));
        Ok(layout)
    }

    /// An operand of this type. Unless it is nowhere, it has yet to be given its place.
    #[inline]
    fn operand_of(&mut self, known: Type<'static>) -> Result<Operand> {
        let made_at = if let Type::Uninitialized(pc) = known { Some(pc) } else { None };
        let nowhere = |extent| Operand { form: Form::REF, place: Place::Nowhere, home: 0, extent, made_at };
        let form = match (known, known.kind()) {
            (Type::Uninitialized(pc), _) if self.allocations.is_elided(pc) => return Ok(nowhere(0)),
            (Type::UnfinishedValue, _) => return Ok(nowhere(0)),
            (Type::Flat(class), _) => Form::Flat(self.layout(class)?),
            (_, Some(kind)) => form_of(kind),
            (_, None) => return Ok(nowhere(1)),
        };
        Ok(Operand { form, place: Place::Slot(0), home: 0, extent: form.width().max(1), made_at })
    }

    #[inline]
    fn load(&mut self, local: usize) -> Result<()> {
        let Some(&loaded) = self.flow.frame.stack.last() else { reject!("Operand stack underflow") };
        let mut operand = self.operand_of(loaded)?;
        if operand.place != Place::Nowhere {
            let is_this = matches!(self.flow.frame.local(local), Type::UnfinishedValue);
            operand.place = Place::Slot(if is_this {
                self.slots.reserved()
            } else {
                self.slots.local(local, operand.form.width())
            });
        }
        if let (Some(reads), Place::Slot(first_slot)) = (&mut self.reads, operand.place) {
            reads.push(LocalRead { bytecode_pc: self.flow.pc, local, first_slot, form: operand.form });
        }
        self.out.push_like(operand);
        Ok(())
    }

    fn unary(&mut self, op: UnaryOp, kind: Kind) {
        let form = match op {
            UnaryOp::ToByte => Form::Scalar(Scalar::Byte),
            UnaryOp::ToChar => Form::Scalar(Scalar::Char),
            UnaryOp::ToShort => Form::Scalar(Scalar::Short),
            _ => form_of(op.result(kind)),
        };
        let src = self.out.pop_scalar();
        self.out.produce(form, |dst| Instr::Unary { op, kind, dst, src });
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind) {
        let out = &mut self.out;
        let b = out.pop();
        let a = out.pop();
        let increment = match (kind, op, a.place, b.place) {
            (Kind::Int, BinaryOp::Add, _, Place::Constant(bits)) => Some((a, bits as i32)),
            (Kind::Int, BinaryOp::Add, Place::Constant(bits), _) => Some((b, bits as i32)),
            (Kind::Int, BinaryOp::Sub, _, Place::Constant(bits)) => Some((a, (bits as i32).wrapping_neg())),
            _ => None,
        };
        if let Some((operand, by)) = increment {
            let src = out.locate(operand, INT);
            return out.produce(INT, |dst| Instr::Increment { dst, src, by });
        }
        let a = out.locate(a, a.form);
        let b = out.locate(b, b.form);
        out.produce(form_of(op.result(kind)), |dst| Instr::Binary { op, kind, dst, a, b });
    }
}

const INT: Form = Form::Scalar(Scalar::Int);

fn form_of(kind: Kind) -> Form {
    Form::Scalar(match kind {
        Kind::Int => Scalar::Int,
        Kind::Long => Scalar::Long,
        Kind::Float => Scalar::Float,
        Kind::Double => Scalar::Double,
        Kind::Ref => Scalar::Ref,
    })
}

fn marks_of(signature: &Signature, has_receiver: bool) -> FlatMarks {
    let mut flat = signature.parameters.iter().map(|form| form.value().is_some());
    let mut marks = FlatMarks::default().with_receiver(has_receiver && flat.next() == Some(true));
    for (index, is_flat) in flat.take(u8::MAX.into()).enumerate() {
        if is_flat {
            marks = marks.with_parameter(index);
        }
    }
    marks
}
