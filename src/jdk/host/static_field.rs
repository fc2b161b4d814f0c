//! Static fields through which the VM and the library tell each other things.

use crate::runtime::{Fault, Field, Result, Slot, Thread};

/// A static field of a boot class, after its initializer has run.
pub struct StaticField(&'static Field);

impl StaticField {
    /// Initializes the class, and finds the field in it.
    pub fn find(thread: &'static Thread, class_name: &str, name: &str) -> Result<StaticField> {
        let class = thread.initialized_class(class_name)?;
        let field = class.fields.iter().find(|field| field.name == name && field.is_static());
        Ok(StaticField(field.ok_or_else(|| thread.throw(Fault::NoSuchField, format!("{class}.{name}")))?))
    }

    /// For a `boolean` field.
    pub fn is_true(&self) -> bool {
        self.0.static_holder().get::<u8>(self.0.variable().place[0].offset as usize) != 0
    }

    /// For a field of a primitive type.
    pub fn set<T: Slot>(&self, thread: &'static Thread, value: T) -> Result<()> {
        assert_eq!(T::KIND, self.0.variable().boxed_kind());
        // SAFETY: the field lies in these statics, which never move.
        unsafe { self.0.variable().set(thread, self.0.static_holder().address(), value.slot()) }
    }
}
