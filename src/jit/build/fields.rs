//! Fields and boxes. A flat field is as many loads or stores as it has leaves, and unused loads go later.

use std::convert::Infallible;

use super::Builder;
use crate::classfile::FieldType;
use crate::code::{OnNull, Reg, UnaryOp};
use crate::jit::ir::{Access, Area, Op, Value};
use crate::layout::{Converter, Form, HEADER_SIZE, Kind, Leaf, Scalar, Storage, ValueLayout};
use crate::runtime::{Class, Field, FieldLink};

fn field_access(holder: &Class, leaf: Leaf) -> Access {
    let area = Area::Field { class: holder.word().bits(), offset: leaf.offset };
    Access { scalar: leaf.scalar, offset: leaf.offset as i32, area }
}

fn access_to(field: &Field, leaf: Leaf) -> Access {
    // The collector clears a referent behind the program's back.
    let is_referent = field.name == "referent" && field.class().name == "java/lang/ref/Reference";
    let access = field_access(field.class(), leaf);
    if field.is_volatile() || is_referent { Access { area: Area::Any, ..access } } else { access }
}

fn box_accesses(value: &'static ValueLayout) -> impl Iterator<Item = Access> {
    let in_box = |leaf: &Leaf| Leaf { offset: HEADER_SIZE + leaf.offset, ..*leaf };
    value.leaves.iter().map(move |leaf| field_access(Class::from_word(value.class), in_box(leaf)))
}

/// A step that would throw ends its path in the graph, so building one never fails.
impl Converter for Builder {
    type Run = Vec<Value>;
    type Error = Infallible;

    fn pack(&mut self, value: &'static ValueLayout, leaves: Vec<Value>) -> Result<Vec<Value>, Infallible> {
        Ok(vec![self.make_box(value, &leaves)])
    }

    fn unpack_held(&mut self, value: &'static ValueLayout, reference: Vec<Value>) -> Result<Vec<Value>, Infallible> {
        Ok(self.unbox(reference[0], value, OnNull::Default))
    }

    fn unpack_offered(&mut self, value: &'static ValueLayout, reference: Vec<Value>) -> Result<Vec<Value>, Infallible> {
        Ok(self.unbox(reference[0], value, OnNull::Throw))
    }
}

impl Builder {
    /// What the leaves that were loaded from a place stand for, in the form that is `wanted`.
    pub(super) fn decode(&mut self, storage: Storage, stored: Vec<Value>, wanted: Form) -> Vec<Value> {
        let Ok(slots) = storage.decode(self, stored, wanted);
        slots
    }

    /// The leaves to store in a place, for slots of the form `given`.
    pub(super) fn encode(&mut self, storage: Storage, slots: Vec<Value>, given: Form) -> Vec<Value> {
        let Ok(mut leaves) = storage.encode(self, slots, given);
        if let Storage::Scalar(scalar) = storage {
            leaves[0] = self.narrow(scalar, leaves[0]);
        }
        leaves
    }

    /// The object or the statics that hold a linked field, ready for use.
    fn holder(&mut self, object: Option<Value>, link: &FieldLink) -> Value {
        match object {
            Some(object) => self.require_non_null(object),
            None => {
                self.initialize(link.field.class());
                self.graph.constant(Kind::Ref, link.statics as u64)
            }
        }
    }

    pub(super) fn get_field(&mut self, object: Option<Value>, site: usize) -> Vec<Value> {
        let Some(link) = self.body().fields[site].get() else { return self.unlinked() };
        let (field, wanted) = (link.field, self.body().code.fields[site].form);
        let (holder, variable) = (self.holder(object, link), field.variable());
        let load = |&leaf: &Leaf| {
            let constant = self.constant_field(holder, field, leaf);
            constant.unwrap_or_else(|| self.cursor().load(access_to(field, leaf), &[holder]))
        };
        let stored: Vec<Value> = variable.place.iter().map(load).collect();
        if variable.plain().is_some()
            && variable.storage.is_verbatim(wanted)
            && let Ok(declared) = FieldType::parse(field.descriptor)
        {
            self.declare(stored[0], field.class(), declared);
        }
        self.decode(variable.storage, stored, wanted)
    }

    pub(super) fn put_field(&mut self, object: Option<Value>, src: Reg, site: usize) {
        let Some(link) = self.body().fields[site].get() else { return drop(self.unlinked()) };
        let (field, given) = (link.field, self.body().code.fields[site].form);
        let (holder, variable) = (self.holder(object, link), field.variable());
        let put = |this: &mut Builder| {
            this.store_field(holder, field, given, this.get_run(src, given.width()));
            Vec::new()
        };
        match variable.storage.value().filter(|_| given == Form::REF) {
            Some(value) => self.minding_incomplete_boxes(value, put),
            None => put(self),
        };
    }

    fn store_field(&mut self, holder: Value, field: &'static Field, given: Form, slots: Vec<Value>) {
        let variable = field.variable();
        let leaves = self.encode(variable.storage, slots, given);
        for (&leaf, slot) in variable.place.iter().zip(leaves) {
            self.store(access_to(field, leaf), &[holder], slot);
        }
        if field.is_volatile() {
            self.effect(Op::Fence { full: true }, Kind::Int, &[]);
        }
    }

    pub(super) fn store(&mut self, access: Access, address: &[Value], value: Value) {
        match self.graph.without_constant_index(access, address) {
            Some((access, base)) => self.effect(Op::Store(access), Kind::Int, &[base, value]),
            None => self.effect(Op::Store(access), Kind::Int, &[address, &[value]].concat()),
        };
    }

    /// What a load will give back, so that a stored value can stand in for it.
    pub(super) fn narrow(&mut self, scalar: Scalar, value: Value) -> Value {
        let op = match scalar {
            Scalar::Boolean => UnaryOp::ToBoolean,
            Scalar::Byte => UnaryOp::ToByte,
            Scalar::Char => UnaryOp::ToChar,
            Scalar::Short => UnaryOp::ToShort,
            _ => return value,
        };
        self.cursor().unary(op, value)
    }

    pub(super) fn default_value(&mut self, value: &'static ValueLayout) -> Vec<Value> {
        Form::Flat(value).kinds().map(|kind| self.graph.constant(kind, 0)).collect()
    }

    pub(super) fn make_box(&mut self, value: &'static ValueLayout, slots: &[Value]) -> Value {
        let object = self.throwing(Op::New(Class::from_word(value.class)), Kind::Ref, &[]);
        self.fill_box(object, value, slots);
        object
    }

    pub(super) fn fill_box(&mut self, object: Value, value: &'static ValueLayout, slots: &[Value]) {
        for (access, &slot) in box_accesses(value).zip(slots) {
            self.store(access, &[object], slot);
        }
    }

    /// Builds an instruction that copies out of a box. While deserialization has incomplete ones of that class about,
    /// the interpreter does it.
    pub(super) fn minding_incomplete_boxes(
        &mut self,
        value: &'static ValueLayout,
        copy: impl FnOnce(&mut Builder) -> Vec<Value>,
    ) -> Vec<Value> {
        if !Class::from_word(value.class).can_be_incomplete() {
            return copy(self);
        }
        // Only the thread's own calls can change what matters to it, as with any field that is not volatile.
        let area = Area::Field { class: value.class.bits(), offset: 0 };
        let count = Access { scalar: Scalar::Int, offset: Class::INCOMPLETE_BOXES_OFFSET as i32, area };
        let mut cursor = self.cursor();
        let class = cursor.long(value.class.bits().into());
        let count = cursor.load(count, &[class]);
        let has_any = cursor.is_nonzero(count);
        self.interpret_if(has_any, copy)
    }

    pub(super) fn require_box(&mut self, object: Value, value: &'static ValueLayout) -> Value {
        self.require_non_null(object);
        let is_box = self.has_class(object, Class::from_word(value.class));
        self.require(is_box);
        object
    }

    pub(super) fn unbox(&mut self, object: Value, value: &'static ValueLayout, on_null: OnNull) -> Vec<Value> {
        if on_null == OnNull::Default {
            return self.unbox_or_default(object, value);
        }
        self.require_box(object, value);
        box_accesses(value).map(|access| self.cursor().load(access, &[object])).collect()
    }

    fn unbox_or_default(&mut self, object: Value, value: &'static ValueLayout) -> Vec<Value> {
        let is_object = self.is_non_null(object);
        self.choose(is_object, 0.9, |this| this.unbox(object, value, OnNull::Throw), |this| this.default_value(value))
    }
}
