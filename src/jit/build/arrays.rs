//! Arrays: primitive, flat, and of references, where an `Object[]` may turn out to be flat.

use super::Builder;
use crate::code::Condition;
use crate::jit::helpers;
use crate::jit::ir::{Access, Area, Op, Predicate, Test, Value};
use crate::layout::{ArrayLayout, Form, Kind, Scalar, Storage, ValueLayout};
use crate::runtime::{Class, Observed, known};

/// An element's leaves, counted from the array plus the scaled index.
pub(super) fn element_accesses(form: Form) -> impl Iterator<Item = Access> {
    let displacement = ArrayLayout::of(form).offset_terms().displacement;
    form.element_place().into_iter().map(move |leaf| {
        let area = match form {
            Form::Flat(value) => Area::ValueElements { class: value.class.bits(), offset: leaf.offset },
            Form::Scalar(Scalar::Boolean) => Area::Elements(Scalar::Byte),
            Form::Scalar(scalar) => Area::Elements(scalar),
        };
        Access { scalar: leaf.scalar, offset: (displacement + leaf.offset) as i32, area }
    })
}

/// What the elements of an array of references turn out to be.
enum Elements {
    References,
    Values(&'static ValueLayout),
    /// It differs from run to run.
    Varying,
}

impl Builder {
    pub(super) fn new_array(&mut self, element: Option<&'static Class>, length: Value) -> Vec<Value> {
        let Some(class) = element.and_then(Class::existing_array_class) else { return self.unlinked() };
        let is_length = self.cursor().compare_with(Condition::GreaterOrEqual, length, 0);
        self.require(is_length);
        vec![self.throwing(Op::NewArray(class), Kind::Ref, &[length])]
    }

    /// Checks an index, and returns the two parts of the element's address.
    fn element(&mut self, array: Value, index: Value, form: Form) -> [Value; 2] {
        self.require_non_null(array);
        let length = self.length(array);
        let is_inside = self.cursor().test(Test::Below, index, length);
        self.require(is_inside);
        [array, self.cursor().scale(index, ArrayLayout::of(form).offset_terms().scale)]
    }

    fn load_element(&mut self, array: Value, index: Value, form: Form) -> Vec<Value> {
        let address = self.element(array, index, form);
        element_accesses(form).map(|access| self.cursor().load(access, &address)).collect()
    }

    fn store_element(&mut self, address: [Value; 2], form: Form, slots: &[Value]) {
        for (access, &slot) in element_accesses(form).zip(slots) {
            self.store(access, &address, slot);
        }
    }

    pub(super) fn load_value(&mut self, array: Value, index: Value, value: &'static ValueLayout) -> Vec<Value> {
        self.load_element(array, index, Form::Flat(value))
    }

    pub(super) fn store_value(&mut self, array: Value, index: Value, value: &'static ValueLayout, slots: &[Value]) {
        let address = self.element(array, index, Form::Flat(value));
        self.store_element(address, Form::Flat(value), slots);
    }

    pub(super) fn holds_values(&mut self, object: Value) -> Predicate {
        let word = self.class_word(object);
        let flag = self.cursor().class_field(Scalar::Boolean, word, Class::HOLDS_VALUES_OFFSET);
        self.cursor().is_nonzero(flag)
    }

    /// A store bets on the array's class whenever it can, since that also decides which objects fit.
    fn elements(&mut self, array: Value, is_store: bool) -> Elements {
        self.require_non_null(array);
        let element = self.bound(array).and_then(Class::element);
        let admits_values = element.is_none_or(|element| {
            element.value.is_some() || element.superclass.is_none() || element.name == "java/lang/Record"
        });
        if is_store || admits_values {
            self.assume_profiled_class(array);
        }
        match self.exact_class(array).and_then(Class::element).map(|element| element.value) {
            Some(Some(value)) => Elements::Values(value),
            Some(None) => Elements::References,
            None if !admits_values => Elements::References,
            None if self.never(Observed::VALUE_ARRAY) => {
                let holds_values = self.holds_values(array);
                self.assume(!holds_values);
                Elements::References
            }
            None => Elements::Varying,
        }
    }

    pub(super) fn array_load(&mut self, scalar: Scalar, array: Value, index: Value) -> Value {
        let plain = |this: &mut Builder| this.load_element(array, index, Form::Scalar(scalar));
        if let Some(constant) = self.constant_element(array, index) {
            return constant;
        } else if scalar != Scalar::Ref {
            return plain(self)[0];
        }
        let loaded = match self.elements(array, false) {
            Elements::References => plain(self)[0],
            Elements::Values(value) => {
                let storage = Storage::of_element(value);
                let stored = self.load_element(array, index, storage.form());
                self.decode(storage, stored, Form::REF)[0]
            }
            Elements::Varying => {
                let holds_values = self.holds_values(array);
                self.choose(holds_values, 0.5, |this| this.interpret(false), plain)[0]
            }
        };
        if let Some(element) = self.bound(array).and_then(Class::element) {
            self.declare_class(loaded, element);
        }
        loaded
    }

    pub(super) fn array_store(&mut self, scalar: Scalar, array: Value, index: Value, stored: Value) {
        let plain = |this: &mut Builder| {
            let address = this.element(array, index, Form::Scalar(scalar));
            if scalar == Scalar::Ref {
                this.check_store(array, stored);
            }
            let leaves = this.encode(Storage::Scalar(scalar), vec![stored], Form::Scalar(scalar));
            this.store_element(address, Form::Scalar(scalar), &leaves);
            Vec::new()
        };
        match if scalar == Scalar::Ref { self.elements(array, true) } else { Elements::References } {
            Elements::References => drop(plain(self)),
            Elements::Values(value) => {
                let store = |this: &mut Builder| {
                    let storage = Storage::of_element(value);
                    let address = this.element(array, index, storage.form());
                    let leaves = this.encode(storage, vec![stored], Form::REF);
                    this.store_element(address, storage.form(), &leaves);
                    Vec::new()
                };
                // Null throws, unless it is deserialization that stores it.
                let is_object = self.is_non_null(stored);
                self.interpret_if(!is_object, |this| this.minding_incomplete_boxes(value, store));
            }
            Elements::Varying => {
                let holds_values = self.holds_values(array);
                self.choose(holds_values, 0.5, |this| this.interpret(false), plain);
            }
        }
    }

    fn check_store(&mut self, array: Value, stored: Value) {
        let element = self.exact_class(array).and_then(Class::element);
        let is_own = |load: &crate::jit::ir::Node| matches!(load.op, Op::Load(_)) && load.args[0] == array;
        if element.is_some_and(|element| self.known_instance(stored, element) == Some(true))
            || is_own(&self.graph[stored])
        {
            return;
        }
        let is_object = self.is_non_null(stored);
        let check = |this: &mut Builder| {
            let fits = match element {
                Some(element) => this.is_instance(stored, element),
                None => this.fits_unknown_array(array, stored),
            };
            this.require(fits);
            Vec::new()
        };
        self.choose(is_object, 0.9, check, |_| Vec::new());
    }

    fn fits_unknown_array(&mut self, array: Value, stored: Value) -> Predicate {
        let (array_word, word) = (self.class_word(array), self.class_word(stored));
        let element = self.cursor().class_field(Scalar::Int, array_word, Class::ELEMENT_WORD_OFFSET);
        let takes_all = self.cursor().compare_with(Condition::Equal, element, known().object.word().bits().into());
        let wanted = self.cursor().select(takes_all, word, element);
        let is_same = self.cursor().compare(Condition::Equal, word, wanted);
        let ask = |this: &mut Builder| vec![this.cursor().add(helpers::is_subtype(), Kind::Int, &[word, element])];
        let fits = self.choose(is_same, 0.9, |this| vec![this.cursor().int(1)], ask)[0];
        self.cursor().is_nonzero(fits)
    }
}
