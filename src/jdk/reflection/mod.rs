//! Core reflection: what class files say about classes and members, arrays of any type, and calls by reflective object.

mod arrays;
mod calls;
mod classes;
mod instances;
mod members;

pub use instances::allocate_instance;
pub use members::{field_of, method_of, reflect_field, reflect_method};

use super::natives::names;
use crate::classfile::{Attributes, ClassFile};
use crate::heap::Local;
use crate::layout::Scalar;
use crate::runtime::{Class, Method, Native, Result, Thread, known, strings};

/// The natives of all three parts.
pub fn natives(method: &'static Method) -> Option<Native> {
    match names(method) {
        ("java/lang/reflect/Array", _) => arrays::natives(method),
        names => classes::natives(names).or_else(|| members::natives(names)).or_else(|| calls::natives(names)),
    }
}

/// The bytes of an attribute, for the library to parse.
fn raw_attribute(
    thread: &'static Thread,
    file: &ClassFile<'_>,
    attributes: &Attributes<'_>,
    name: &str,
) -> Result<Option<Local>> {
    let Some(bytes) = attributes.find(&file.pool, name) else { return Ok(None) };
    let array = thread.new_primitive_array(Scalar::Byte, bytes.len() as i32)?;
    array.elements().write(bytes.iter().copied());
    Ok(Some(array))
}

const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";

/// Programs compare the names of members with `==`.
fn interned(thread: &'static Thread, text: &str) -> Result<Local> {
    strings::interned(thread, &text.encode_utf16().collect::<Vec<_>>())
}

fn optional_text(thread: &'static Thread, text: Option<&str>) -> Result<Option<Local>> {
    text.map(|text| strings::new(thread, text)).transpose()
}

fn class_array(thread: &'static Thread, classes: impl IntoIterator<Item = Result<&'static Class>>) -> Result<Local> {
    let classes: Vec<_> = classes.into_iter().collect::<Result<_>>()?;
    thread.collect_array(known().class, classes.iter(), |&class| Ok(class))
}
