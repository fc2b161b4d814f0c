//! The steps of the instructions that name a field or a method.

use super::action::{Action, Call, Holder, Receiver};
use super::frame::{Frame, Type};
use super::marker::{Marker, MarkerCall};
use super::step::Rules;
use super::subtyping::Subtyping;
use crate::classfile::{
    Bytecode, CONSTRUCTOR, Constant, FieldType, FlatMarks, MemberRef, MethodDescriptor, OBJECT, Opcode, Operand,
};
use crate::code::Invoke;
use crate::code::error::{Result, ensure, reject};

/// The value class of a result that the following marker, if it is the `wanted` one, makes flat.
fn flattened<'a>(result: FieldType, marker: Option<MarkerCall<'a>>, wanted: Marker) -> Option<&'a str> {
    let MarkerCall { marker, class } = marker?;
    (marker == wanted && result == FieldType::Object(class)).then_some(class)
}

impl<'a> Rules<'a, '_> {
    pub(super) fn field(
        &mut self,
        frame: &mut Frame<'a>,
        opcode: Opcode,
        index: u16,
        marker: Option<MarkerCall<'a>>,
    ) -> Result<Action<'a>> {
        let Constant::Field(field) = self.class.pool.get(index)? else { reject!("Constant {index} is not a field") };
        ensure!(!field.class.starts_with('['), "An array has no field {}", field.name);
        let declared = FieldType::parse(field.descriptor)?;
        let scalar = declared.into();
        if matches!(opcode, Opcode::Getstatic | Opcode::Getfield) {
            let holder =
                if opcode == Opcode::Getstatic { Holder::Class } else { self.pop_holder(frame, &field, false)? };
            let flat = flattened(declared, marker, Marker::Read);
            if flat.is_some() && self.class.value.is_some() {
                // Without its mark the field would be null in the default value.
                let is_unmarked = self.own_field(&field).is_some_and(|position| !self.class.fields[position].flat);
                ensure!(!is_unmarked, "Field {} is read as a value but has no byval.Flat attribute", field.name);
            }
            frame.stack.push(Type::marked(declared, flat.is_some()));
            return Ok(Action::GetField { field: index, holder, scalar, flat });
        }
        let stays_flat = self.pop(frame, declared.into())?.is_flat(declared);
        let holder = if opcode == Opcode::Putstatic { Holder::Class } else { self.pop_holder(frame, &field, true)? };
        Ok(Action::PutField { field: index, holder, scalar, stays_flat })
    }

    /// The position of an instance field among those that this class declares.
    fn own_field(&self, field: &MemberRef) -> Option<usize> {
        let mut declared = self.class.fields.iter();
        let position =
            declared.position(|own| (own.name, own.descriptor) == (field.name, field.descriptor) && !own.is_static());
        position.filter(|_| field.class == self.class.name)
    }

    fn pop_holder(&mut self, frame: &mut Frame<'a>, field: &MemberRef<'a>, writes: bool) -> Result<Holder> {
        let found = frame.pop()?;
        match found {
            Type::UninitializedThis if writes && self.own_field(field).is_some() => return Ok(Holder::Object),
            Type::UnfinishedValue => {
                let Some(position) = self.own_field(field) else { reject!("A value has no field {}", field.name) };
                ensure!(
                    writes || !frame.unassigned.contains(position),
                    "Field {} is read before it is assigned",
                    field.name
                );
                frame.unassigned.remove(position..position + 1);
                return Ok(Holder::UnfinishedValue);
            }
            _ => self.expect(found, Type::Reference(field.class))?,
        }
        self.check_protected(field, found)?;
        let is_own_box = self.tracks_values() && self.class.value.is_some() && field.class == self.class.name;
        let changes_value = writes && (is_own_box || matches!(found, Type::Flat(_)));
        ensure!(!changes_value, "Field {} of a value is assigned after its construction", field.name);
        Ok(if found == Type::Flat(field.class) { Holder::Value } else { Holder::Object })
    }

    /// A protected member from another package may only be reached through this class or its subclasses.
    fn check_protected(&mut self, member: &MemberRef<'a>, receiver: Type<'a>) -> Result<()> {
        let (Subtyping::Checked(classes), Type::Reference(name)) = (&mut self.subtyping, receiver) else {
            return Ok(());
        };
        if name == self.class.name || !classes.is_inherited_protected(member) {
            return Ok(());
        }
        let allowed = if name.starts_with('[') {
            (member.class, member.name) == (OBJECT, "clone")
        } else if self.class.is_interface() {
            name != OBJECT
        } else {
            classes.is_subclass(name, self.class.name)?
        };
        ensure!(allowed, "Bad access to protected member {}.{} through {name}", member.class, member.name);
        Ok(())
    }

    /// How an invoke instruction calls, and what. A dynamic call site has no class.
    fn callee(&self, opcode: Opcode, index: u16) -> Result<(Invoke, MemberRef<'a>)> {
        let interfaces_have_code = self.class.major >= 52;
        Ok(match (opcode, self.class.pool.get(index)?) {
            (Opcode::Invokevirtual, Constant::Method(method)) if !method.is_interface => (Invoke::Virtual, method),
            (Opcode::Invokeinterface, Constant::Method(method)) if method.is_interface => (Invoke::Interface, method),
            (Opcode::Invokestatic | Opcode::Invokespecial, Constant::Method(method))
                if interfaces_have_code || !method.is_interface =>
            {
                (if opcode == Opcode::Invokestatic { Invoke::Static } else { Invoke::Special }, method)
            }
            (Opcode::Invokedynamic, Constant::InvokeDynamic(site)) => {
                let (name, descriptor) = (site.name, site.descriptor);
                (Invoke::Dynamic, MemberRef { class_index: 0, class: "", name, descriptor, is_interface: false })
            }
            _ => reject!("Constant {index} is of the wrong kind for {}", opcode.mnemonic()),
        })
    }

    /// The marker that an instruction is, if any.
    #[inline]
    pub(super) fn marker(&self, bytecode: &Bytecode) -> Result<Option<MarkerCall<'a>>> {
        match (bytecode.opcode, bytecode.operand) {
            (Opcode::Invokestatic, Operand::Pool(index)) if self.tracks_values() && self.class.knows_values => {
                Marker::of(&self.class.pool.member(index)?)
            }
            _ => Ok(None),
        }
    }

    fn convert(&mut self, frame: &mut Frame<'a>, marker: Marker, class: &'a str) -> Result<Action<'a>> {
        if marker != Marker::Default {
            let operand = self.pop(frame, Type::Reference(class))?;
            if marker == Marker::Fill {
                frame.stack.push(operand);
                return Ok(Action::Drop(0));
            }
        }
        frame.stack.push(if marker == Marker::Box { Type::Reference(class) } else { Type::Flat(class) });
        Ok(Action::Convert(marker, class))
    }

    pub(super) fn invoke(
        &mut self,
        frame: &mut Frame<'a>,
        bytecode: &Bytecode,
        index: u16,
        marker: Option<MarkerCall<'a>>,
    ) -> Result<Action<'a>> {
        if let Some(MarkerCall { marker, class }) = self.marker(bytecode)? {
            return self.convert(frame, marker, class);
        }
        let (invoke, method) = self.callee(bytecode.opcode, index)?;
        let descriptor = MethodDescriptor::parse(method.descriptor)?;
        if let Operand::Counted { count, .. } = bytecode.operand {
            ensure!(usize::from(count) == 1 + descriptor.parameter_words(), "Wrong argument count in invokeinterface");
        }
        ensure!(descriptor.parameters.len() <= u8::MAX.into(), "Too many arguments in {}", method.descriptor);
        let mut call = Call {
            invoke,
            method: index,
            receiver: Receiver::None,
            marks: FlatMarks::default(),
            parameters: descriptor.parameters.iter().map(|&parameter| parameter.into()).collect(),
            result: descriptor.result.map(Into::into),
            flat: None,
        };
        for (position, &parameter) in descriptor.parameters.iter().enumerate().rev() {
            if self.pop(frame, parameter.into())?.is_flat(parameter) {
                call.marks = call.marks.with_parameter(position);
            }
        }
        if method.name.starts_with('<') {
            let is_constructor = invoke == Invoke::Special && method.name == CONSTRUCTOR && call.result.is_none();
            ensure!(is_constructor, "Illegal call to internal method {}", method.name);
            return self.construct(frame, &method, call, marker);
        }
        if !matches!(invoke, Invoke::Static | Invoke::Dynamic) {
            let receiver = self.pop_receiver(frame, invoke, &method)?;
            call.receiver = Receiver::Passed;
            call.marks = call.marks.with_receiver(matches!(receiver, Type::Flat(_)));
        }
        if let Some(result) = descriptor.result {
            call.flat = flattened(result, marker, Marker::Unbox);
            call.marks = call.marks.with_result(call.flat.is_some());
            frame.stack.push(Type::marked(result, call.flat.is_some()));
        }
        Ok(Action::Call(call))
    }

    fn pop_receiver(&mut self, frame: &mut Frame<'a>, invoke: Invoke, method: &MemberRef<'a>) -> Result<Type<'a>> {
        let this = Type::Reference(self.class.name);
        let named = Type::Reference(method.class);
        if invoke != Invoke::Special {
            let receiver = self.pop(frame, named)?;
            if invoke == Invoke::Virtual {
                self.check_protected(method, receiver)?;
            }
            return Ok(receiver);
        }
        if self.subtyping.is_checked() {
            let is_direct = this == named
                || self.class.super_name == Some(method.class)
                || self.class.interfaces.contains(&method.class);
            let is_inherited = is_direct || (self.subtyping.is_assignable(this, named)? && !method.is_interface);
            ensure!(is_inherited, "Bad invokespecial: {} is no superclass or direct superinterface", method.class);
        }
        self.pop(frame, this)
    }

    fn construct(
        &mut self,
        frame: &mut Frame<'a>,
        method: &MemberRef<'a>,
        mut call: Call<'a>,
        marker: Option<MarkerCall<'a>>,
    ) -> Result<Action<'a>> {
        let blank = frame.pop()?;
        call.receiver = Receiver::Blank;
        match blank {
            Type::UninitializedThis | Type::UnfinishedValue => {
                let delegates = method.class == self.class.name;
                ensure!(
                    delegates || self.class.super_name == Some(method.class),
                    "Bad <init> call on this: {}",
                    method.class
                );
                frame.awaits_super = false;
                if blank == Type::UninitializedThis {
                    frame.replace(blank, Type::Reference(self.class.name));
                } else if delegates {
                    frame.unassigned.remove(0..self.class.fields.len());
                    call.receiver = Receiver::UnfinishedValue;
                    call.marks = call.marks.with_result(true);
                } else {
                    ensure!(call.parameters.is_empty(), "A value passes arguments to super()");
                    return Ok(Action::Drop(1));
                }
            }
            Type::Uninitialized(pc) => {
                let made = Type::Reference(self.class_made_at(pc)?);
                ensure!(
                    made == Type::Reference(method.class),
                    "Call to a constructor of {} on a new {made}",
                    method.class
                );
                self.check_protected(method, made)?;
                let lowest_copy = frame.stack.iter().position(|&entry| entry == blank);
                let is_alone_on_top = lowest_copy.is_some_and(|lowest| lowest + 1 == frame.stack.len());
                call.flat =
                    flattened(FieldType::Object(method.class), marker, Marker::Unbox).filter(|_| is_alone_on_top);
                if let Some(value) = call.flat {
                    call.receiver = Receiver::NewValue;
                    call.marks = call.marks.with_result(true);
                    frame.pop()?;
                    frame.stack.push(Type::Flat(value));
                }
                frame.replace(blank, if call.flat.is_some() { Type::Top } else { made });
            }
            _ => reject!("Bad type on operand stack: a constructor is called on {blank}"),
        }
        Ok(Action::Call(call))
    }

    /// The class of the `new` instruction at `pc`.
    pub fn class_made_at(&self, pc: u16) -> Result<&'a str> {
        match Bytecode::decode(self.code.bytecode, pc.into())? {
            Bytecode { opcode: Opcode::New, operand: Operand::Pool(class), .. } => {
                Ok(self.class.pool.class_name(class)?)
            }
            _ => reject!("Expected a new instruction at offset {pc}"),
        }
    }
}
