//! Fields, array elements, calls and conversions: everywhere that a value is flat on one side or the other.

use rustc_hash::FxHashMap;

use super::Translator;
use super::operands::{Operand, Place, reg};
use crate::code::error::{Result, reject};
use crate::code::flow::{Call, Holder, Receiver};
use crate::code::{CallSite, FieldSite, Instr, Marker, OnNull, PoolIndex};
use crate::layout::{Form, Scalar, Signature, Storage, ValueField, ValueLayout};

/// What becomes of each `new`. It allocates nothing if it is only ever constructed as a flat value.
#[derive(Default)]
pub struct Allocations {
    /// By bytecode offset; absent until its use is seen.
    is_elided: FxHashMap<u16, bool>,
    has_changed: bool,
}

impl Allocations {
    /// Whether the `new` at this bytecode offset is known to need no object.
    pub fn is_elided(&self, pc: u16) -> bool {
        self.is_elided.get(&pc) == Some(&true)
    }

    fn note_use(&mut self, pc: u16, is_flat: bool) {
        let was_elided = self.is_elided(pc);
        let is_elided = self.is_elided.entry(pc).or_insert(true);
        *is_elided &= is_flat;
        self.has_changed |= *is_elided != was_elided;
    }

    /// Whether an answer has changed since the last call, which voids the code emitted meanwhile.
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}

/// Whether `LoadValue` and `StoreValue` serve for an array of this value. Other arrays are reached with a box.
fn has_verbatim_elements(value: &'static ValueLayout) -> bool {
    Storage::of_element(value).is_verbatim(Form::Flat(value))
}

impl Translator<'_> {
    pub(super) fn new_object(&mut self, class: PoolIndex) {
        let pc = self.out.bytecode_pc;
        let (home, made_at) = (self.out.top(), Some(pc));
        let (place, extent, instr) = if self.allocations.is_elided(pc) {
            (Place::Nowhere, 0, Instr::Initialize { class })
        } else {
            (Place::Slot(home), 1, Instr::New { dst: reg(home), class })
        };
        self.out.push_like(Operand { form: Form::REF, place, home, extent, made_at });
        self.out.emit(instr);
    }

    /// Notes that any uninitialized object among the top operands must really exist.
    pub(super) fn need_objects(&mut self, count: usize) {
        if self.flow.rules.tracks_values() {
            let blanks = self.out.stack.iter().rev().take(count).filter_map(|operand| operand.made_at);
            for pc in blanks {
                self.allocations.note_use(pc, false);
            }
        }
    }

    fn form(&mut self, scalar: Scalar, flat: Option<&'static str>) -> Result<Form> {
        flat.map_or(Ok(Form::Scalar(scalar)), |class| self.layout(class).map(Form::Flat))
    }

    fn top_form(&self) -> Form {
        self.out.stack.last().map_or(Form::REF, |top| top.form)
    }

    /// Makes the top operand a flat value of this class.
    fn unbox(&mut self, value: &'static ValueLayout, on_null: OnNull) {
        if self.top_form() != Form::Flat(value) {
            let src = self.out.pop_scalar();
            self.out.produce(Form::Flat(value), |dst| Instr::Unbox { dst, src, on_null, value });
        }
    }

    /// Makes the top operand a reference, if it is a value.
    fn box_top(&mut self) {
        if let Form::Flat(value) = self.top_form() {
            let src = self.out.pop_as(Form::Flat(value));
            self.out.produce(Form::REF, |dst| Instr::Box { dst, src, value });
        }
    }

    pub(super) fn convert(&mut self, marker: Marker, class: &'static str) -> Result<()> {
        let value = self.layout(class)?;
        match marker {
            Marker::Default => self.out.produce(Form::Flat(value), |dst| Instr::DefaultValue { dst, value }),
            Marker::Read => self.unbox(value, OnNull::Default),
            _ => self.unbox(value, OnNull::Throw),
        }
        if marker == Marker::Box {
            self.box_top();
        }
        Ok(())
    }

    pub(super) fn array_load(&mut self, scalar: Scalar, flat: Option<&'static str>, exact: bool) -> Result<()> {
        let value = self.form(scalar, flat)?.value();
        let (index, array) = (self.out.pop_scalar(), self.out.pop_scalar());
        match value {
            Some(value) if exact && has_verbatim_elements(value) => {
                self.out.produce(Form::Flat(value), |dst| Instr::LoadValue { dst, array, index, value });
            }
            _ => self.out.produce(Form::Scalar(scalar), |dst| Instr::ArrayLoad { scalar, dst, array, index }),
        }
        if let Some(value) = value {
            self.unbox(value, OnNull::Default);
        }
        Ok(())
    }

    pub(super) fn array_store(&mut self, mut scalar: Scalar, exact: bool) {
        if scalar == Scalar::Boolean {
            self.out.narrow(scalar);
            scalar = Scalar::Byte;
        }
        let value = self.top_form().value().filter(|&value| exact && has_verbatim_elements(value));
        let form = value.map_or(Form::REF, Form::Flat);
        let src = self.out.pop_as(form);
        let index = self.out.pop_scalar();
        let array = self.out.pop_scalar();
        self.out.emit(match form {
            Form::Flat(value) => Instr::StoreValue { array, index, src, value },
            Form::Scalar(_) => Instr::ArrayStore { scalar, array, index, src },
        });
    }

    fn value_field(
        &self,
        value: Option<&'static ValueLayout>,
        field: PoolIndex,
    ) -> Result<Option<&'static ValueField>> {
        let member = self.flow.rules.class.pool.member(field)?;
        Ok(value.and_then(|value| value.field(member.name, member.descriptor)))
    }

    fn own_field(&self, field: PoolIndex) -> Result<&'static ValueField> {
        let Some(own) = self.value_field(self.built_value(), field)? else { reject!("The value has no such field") };
        Ok(own)
    }

    pub(super) fn get_field(
        &mut self,
        field: PoolIndex,
        holder: Holder,
        scalar: Scalar,
        flat: Option<&'static str>,
    ) -> Result<()> {
        let form = self.form(scalar, flat)?;
        let picked = match holder {
            Holder::UnfinishedValue => Some(self.own_field(field)?),
            Holder::Value => {
                self.resolver.check_value_field(field)?;
                self.value_field(self.top_form().value(), field)?
            }
            Holder::Class | Holder::Object => None,
        };
        if let Some(picked) = picked {
            self.pick(picked);
            match form {
                Form::Flat(value) => self.unbox(value, OnNull::Default),
                Form::Scalar(_) => self.box_top(),
            }
            return Ok(());
        }
        let site = self.out.code.add_field_site(FieldSite { field, form });
        if holder == Holder::Class {
            self.out.produce(form, |dst| Instr::GetStatic { dst, site });
        } else {
            let object = self.out.pop_scalar();
            self.out.produce(form, |dst| Instr::GetField { dst, object, site });
        }
        Ok(())
    }

    /// Replaces a value by one of its fields. That costs nothing unless the value is in its own home, which shrinks.
    fn pick(&mut self, field: &ValueField) {
        let value = self.out.pop();
        let first = if let Place::Slot(slot) = value.place { slot } else { self.slots.reserved() };
        let mut slot = first + field.slots.start;
        if first == value.home && value.place != Place::Nowhere {
            self.out.copy(value.home, slot, field.slots.len());
            slot = value.home;
        }
        self.out.push(field.form, Place::Slot(slot));
    }

    pub(super) fn put_field(
        &mut self,
        field: PoolIndex,
        holder: Holder,
        scalar: Scalar,
        stays_flat: bool,
    ) -> Result<()> {
        if holder == Holder::UnfinishedValue {
            let own = self.own_field(field)?;
            self.out.narrow(scalar);
            self.out.store(own.form, self.slots.reserved() + own.slots.start);
            self.out.pop();
            return Ok(());
        }
        let form = if stays_flat { self.top_form() } else { Form::Scalar(scalar) };
        let src = self.out.pop_as(form);
        let site = self.out.code.add_field_site(FieldSite { field, form });
        let instr = match holder {
            Holder::Class => Instr::PutStatic { src, site },
            _ => Instr::PutField { object: self.out.pop_scalar(), src, site },
        };
        self.out.emit(instr);
        Ok(())
    }

    pub(super) fn call(&mut self, call: &Call<'static>) -> Result<()> {
        let result = match call.receiver {
            Receiver::UnfinishedValue => self.signature.result,
            Receiver::NewValue => Some(self.form(Scalar::Ref, call.flat)?),
            _ => call.result.map(|scalar| self.form(scalar, call.flat)).transpose()?,
        };
        // Below the declared arguments lies a receiver that is passed, or placeholders that are not.
        let (passed, placeholders) = match call.receiver {
            Receiver::None => (0, 0),
            Receiver::Passed | Receiver::Blank => (1, 0),
            Receiver::UnfinishedValue => (0, 1),
            Receiver::NewValue => (0, 2),
        };
        let first = self.out.stack.len() - call.parameters.len() - passed;
        let blank = self.out.stack.get(first - placeholders).and_then(|operand| operand.made_at);
        if let Some(pc) = blank.filter(|_| self.flow.rules.tracks_values()) {
            self.allocations.note_use(pc, call.receiver == Receiver::NewValue);
        }
        let receiver = (passed == 1).then_some((Scalar::Ref, call.marks.receiver()));
        let declared = call.parameters.iter().enumerate().map(|(index, &scalar)| (scalar, call.marks.parameter(index)));
        let forms = receiver.into_iter().chain(declared).zip(&self.out.stack[first..]);
        let parameters = forms
            .map(|((scalar, is_flat), operand)| if is_flat { operand.form } else { Form::Scalar(scalar) })
            .collect();
        let signature = Signature { parameters, result };

        let args = self.out.stack.get(first - placeholders).map_or(self.out.top(), |operand| operand.home);
        self.pass_arguments(first, &signature, args);
        self.out.stack.truncate(first - placeholders);
        let site = CallSite { invoke: call.invoke, method: call.method, marks: call.marks, signature };
        let site = self.out.code.add_call_site(site);
        self.out.emit(Instr::Call { args: reg(args), site });
        if let Some(form) = result {
            self.out.push(form, Place::Slot(args));
            if call.receiver == Receiver::UnfinishedValue {
                self.out.store(form, self.slots.reserved());
            }
        }
        if call.receiver == Receiver::Blank {
            for operand in &mut self.out.stack {
                if operand.made_at == blank {
                    operand.made_at = None;
                }
            }
        }
        Ok(())
    }

    /// Lines up the operands from `first` on at `args`. None needs more room than its home, so they only move down.
    fn pass_arguments(&mut self, first: usize, signature: &Signature, args: usize) {
        if self.flow.rules.tracks_values() {
            self.out.separate(first);
        }
        let mut to = args;
        for (index, &form) in signature.parameters.iter().enumerate() {
            self.out.deliver(self.out.stack[first + index], form, to);
            to += form.width();
        }
    }
}
