//! Reading the heap at compile time: static finals, and the fields of constant objects that never change.

use super::Builder;
use crate::heap::Ref;
use crate::jit::ir::Value;
use crate::layout::{Kind, Leaf, Scalar};
use crate::runtime::{Assumption, Class, Field, HasClass, Slot, steady_target};

const STABLE: &str = "Ljdk/internal/vm/annotation/Stable;";

/// Whether the JDK promises that the field, and each element of an array in it, changes only from its default.
fn is_stable(field: &Field) -> bool {
    let class = field.class();
    let annotated =
        |info: &crate::classfile::FieldInfo<'_>| info.attributes.has_annotation(&class.constants_file().pool, STABLE);
    class.loader.is_boot() && field.info.is_some_and(annotated)
}

/// Reflection can change other final instance fields.
fn has_trusted_finals(class: &'static Class) -> bool {
    class.is_hidden
        || class.superclass.is_some_and(|superclass| superclass.name == "java/lang/Record")
        || class.loader.is_boot()
            && matches!(class.package(), "java/lang" | "java/lang/invoke" | "java/util/concurrent/atomic")
}

impl Builder {
    /// A constant reference that is not null. The code's owner holds it, or an arena that this depends on.
    #[allow(unsafe_code, reason = "the graph holds a reference as its bits")]
    pub(super) fn constant_object(&self, value: Value) -> Option<Ref> {
        let bits = self.graph.bits(value).filter(|_| self.graph[value].kind == Kind::Ref)?;
        // SAFETY: a constant reference is held in place during the compilation.
        unsafe { Ref::from_address(bits as usize) }
    }

    /// Looks at the heap. The compiler's thread otherwise stands aside, so that collections do not wait for it.
    pub(super) fn peek<R>(&self, look: impl FnOnce() -> R) -> R {
        self.thread.mutator().running(look)
    }

    /// Lets the code point at a class that nothing else keeps alive for it. It must be called within `peek`.
    pub(super) fn depend_on(&self, class: &Class) {
        self.owner.depend_on(class.arena.owner());
    }

    pub(super) fn read_constant(&mut self, object: Ref, leaf: Leaf) -> Value {
        let offset = leaf.offset as usize;
        let bits = self.peek(|| match leaf.scalar {
            Scalar::Ref => object.get_ref(offset).inspect(|&found| self.owner.hold(found)).slot(),
            scalar => scalar.narrow(match scalar.size() {
                1 => object.get::<i8>(offset) as u64,
                2 => object.get::<i16>(offset) as u64,
                4 => object.get::<i32>(offset) as u64,
                _ => object.get::<i64>(offset) as u64,
            }),
        });
        self.graph.constant(leaf.scalar.kind(), bits)
    }

    /// The value of a leaf of a field, if it can never be another.
    pub(super) fn constant_field(&mut self, holder: Value, field: &Field, leaf: Leaf) -> Option<Value> {
        let (object, class) = (self.constant_object(holder)?, field.class());
        if class.name == "java/lang/invoke/CallSite" && field.name == "target" {
            return object.class().is_subtype_of(class).then(|| self.constant_target(object, leaf))?;
        }
        // `System.setOut` and its kin write static finals.
        let is_stream = class.name == "java/lang/System" && matches!(field.name, "in" | "out" | "err");
        let has_field = field.is_static() || object.class().is_subtype_of(class);
        let is_final = field.is_final()
            && if field.is_static() { class.is_initialized() && !is_stream } else { has_trusted_finals(class) };
        let is_stable = is_stable(field);
        let value = (has_field && (is_final || is_stable)).then(|| self.read_constant(object, leaf))?;
        if is_stable {
            self.stable_arrays.insert(value);
        }
        // The default may only mean that the constructor is still running, but a handle is never seen before it is whole.
        let is_settled = is_final && (field.is_static() || class.package() == "java/lang/invoke");
        (is_settled || self.graph.bits(value) != Some(0)).then_some(value)
    }

    /// The target of a call site, for as long as that stays.
    fn constant_target(&mut self, call_site: Ref, leaf: Leaf) -> Option<Value> {
        self.peek(|| steady_target(call_site)).filter(|_| self.speculation.guards())?;
        let value = self.read_constant(call_site, leaf);
        self.rely_on(Assumption::TargetOf { call_site, target: self.constant_object(value)? });
        Some(value)
    }

    /// An element of a constant array from a stable field, once it is set.
    pub(super) fn constant_element(&mut self, array: Value, index: Value) -> Option<Value> {
        let (object, index) =
            (self.constant_object(array).filter(|_| self.stable_arrays.contains(&array))?, self.graph.integer(index)?);
        let (variable, layout) = object.class().elements()?;
        let offset =
            u32::try_from(index).ok().filter(|&index| index < object.length()).map(|index| layout.offset(index))?;
        let value = self.read_constant(object, Leaf { offset: offset.try_into().ok()?, ..variable.plain()? });
        self.stable_arrays.insert(value);
        (self.graph.bits(value) != Some(0)).then_some(value)
    }

    pub(super) fn length(&mut self, array: Value) -> Value {
        match self.constant_object(array).filter(|object| object.class().is_array()) {
            Some(array) => self.cursor().int(array.length() as i32),
            None => self.cursor().length(array),
        }
    }

    pub(super) fn class_word(&mut self, object: Value) -> Value {
        match self.exact_class(object) {
            Some(class) => self.cursor().int(class.word().bits() as i32),
            None => self.cursor().class_word(object),
        }
    }
}
