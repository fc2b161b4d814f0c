//! What is known about the classes of references, and the tests for what is not.

use super::Builder;
use crate::classfile::FieldType;
use crate::code::Condition;
use crate::jit::ir::{Op, Predicate, Question, Value};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Body, Class, HasClass, Observed};

impl Builder {
    /// Records the declared type of a parameter, a field or a result, if `holder`'s loader knows that class already.
    pub(super) fn declare(&mut self, value: Value, holder: &'static Class, declared: FieldType<'_>) {
        if let Some(class) = holder.loader.loaded_type(declared) {
            self.declare_class(value, class);
        }
    }

    /// The verifier lets anything pass for an interface, so those say nothing.
    pub(super) fn declare_class(&mut self, value: Value, class: &'static Class) {
        if self.graph[value].kind == Kind::Ref && self.graph.bits(value).is_none() && !class.innermost().is_interface()
        {
            self.declared.insert(value, class);
        }
    }

    pub(super) fn declare_parameters(&mut self, body: &'static Body) {
        let method = body.method;
        let mut slots = body.signature.parameters.iter().scan(0, |next, form| {
            *next += form.width();
            Some(form.value().is_none().then(|| *next - 1))
        });
        if method.has_receiver() && slots.next() == Some(Some(0)) && method.info().is_some() {
            self.receiver = self.path.slots[0];
            self.receiver.inspect(|&receiver| self.declare_class(receiver, method.class()));
        }
        for (slot, parameter) in slots.zip(method.parsed_descriptor().parameters) {
            if let Some(value) = slot.and_then(|slot| self.path.slots[slot]) {
                self.declare(value, method.class(), parameter);
            }
        }
    }

    /// A class that the reference is an instance of, unless it is null.
    pub(super) fn bound(&self, object: Value) -> Option<&'static Class> {
        match self.graph[object].op {
            Op::New(class) | Op::NewArray(class) => Some(class),
            _ => self.constant_object(object).map(HasClass::class).or_else(|| self.declared.get(&object).copied()),
        }
    }

    /// The class of the reference, unless it is null.
    pub(super) fn exact_class(&self, object: Value) -> Option<&'static Class> {
        let is_known = self.graph.is_allocation(object) || self.graph.bits(object).is_some();
        let checked = self.path.classes.iter().find(|known| known.0 == object).map(|known| known.1);
        checked.or_else(|| self.bound(object).filter(|class| is_known || class.has_no_subtypes()))
    }

    pub(super) fn has_class(&mut self, object: Value, class: &'static Class) -> Predicate {
        let word = self.class_word(object);
        self.cursor().compare_with(Condition::Equal, word, class.word().bits().into())
    }

    /// Bets that an object, which is not null, has exactly this class.
    pub(super) fn assume_class(&mut self, object: Value, class: &'static Class) {
        let predicate = self.has_class(object, class);
        self.assume(predicate);
        self.path.learn_class(object, class);
    }

    /// Bets on the one class that the current instruction has seen, if there is one and nothing better is known.
    pub(super) fn assume_profiled_class(&mut self, object: Value) {
        if !self.speculation.guards() || self.exact_class(object).is_some() {
            return;
        }
        if let Some(class) = self.peek(|| self.profile().only_class().inspect(|class| self.depend_on(class))) {
            self.assume_class(object, class);
        }
    }

    /// Tests an object that is not null.
    pub(super) fn is_instance(&mut self, object: Value, class: &'static Class) -> Predicate {
        if let Some(known) = self.known_instance(object, class) {
            return self.cursor().int(known.into()).into();
        }
        let word = self.class_word(object);
        let mut cursor = self.cursor();
        let found = match class.display_offset() {
            _ if class.has_no_subtypes() => word,
            Some(offset) => cursor.class_field(Scalar::Int, word, offset),
            None => {
                let answer = cursor.add(Op::Lookup(Question::IsSubtypeOf(class)), Kind::Long, &[word]);
                return cursor.is_nonzero(answer);
            }
        };
        cursor.compare_with(Condition::Equal, found, class.word().bits().into())
    }

    pub(super) fn known_instance(&self, object: Value, class: &'static Class) -> Option<bool> {
        let is_root = class.superclass.is_none();
        let by_bound = is_root || self.bound(object).is_some_and(|bound| bound.is_subtype_of(class));
        self.exact_class(object).map(|exact| exact.is_subtype_of(class)).or(by_bound.then_some(true))
    }

    /// Runs `test` where the reference is not null, and gives `if_null` where it is.
    pub(super) fn unless_null(
        &mut self,
        object: Value,
        if_null: Vec<Value>,
        test: impl FnOnce(&mut Builder) -> Vec<Value>,
    ) -> Vec<Value> {
        let is_object = self.is_non_null(object);
        if self.never(Observed::NULL) && self.graph.outcome(is_object).is_none() {
            self.assume(is_object);
            return test(self);
        }
        self.choose(is_object, 0.9, test, |_| if_null)
    }

    /// A test that one compare decides gains nothing from a bet.
    fn test_with_profile(&mut self, object: Value, class: &'static Class) -> Predicate {
        if !class.has_no_subtypes() && self.known_instance(object, class).is_none() {
            self.assume_profiled_class(object);
        }
        self.is_instance(object, class)
    }

    /// The class is not resolved while the instruction has seen only null.
    pub(super) fn instance_of(&mut self, object: Value, class: Option<&'static Class>) -> Value {
        let no = vec![self.cursor().int(0)];
        self.unless_null(object, no, |this| match class {
            Some(class) => {
                let predicate = this.test_with_profile(object, class);
                vec![this.cursor().truth(predicate)]
            }
            None => this.unlinked(),
        })[0]
    }

    pub(super) fn check_cast(&mut self, object: Value, class: Option<&'static Class>) {
        if class.is_some_and(|class| self.known_instance(object, class) == Some(true)) {
            return;
        }
        self.unless_null(object, Vec::new(), |this| {
            let Some(class) = class else { return this.unlinked() };
            let predicate = this.test_with_profile(object, class);
            this.require(predicate);
            if class.has_no_subtypes() {
                this.path.learn_class(object, class);
            }
            Vec::new()
        });
    }
}
