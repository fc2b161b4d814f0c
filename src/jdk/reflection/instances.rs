//! Objects that are made without `new`.

use crate::classfile::AccessFlags;
use crate::heap::Local;
use crate::runtime::{Class, Result, Thread, known};

/// An instance for which no constructor has run.
pub fn allocate_instance(thread: &'static Thread, class: &'static Class) -> Result<Local> {
    if class.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) {
        return Err(thread.throw_named("java/lang/InstantiationException", Some(&class.to_string())));
    }
    if class == known().class {
        return Err(thread.throw_named("java/lang/IllegalAccessException", Some(&class.to_string())));
    }
    thread.instantiate(class)
}
