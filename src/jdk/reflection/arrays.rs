//! `java.lang.reflect.Array`.

use crate::heap::{Handle, Ref};
use crate::jdk::natives::{Bits, native};
use crate::layout::Scalar;
use crate::runtime::{
    Class, Fault, HasClass, JavaValue, Method, Native, Result, Thread, Thrown, check_index, wrappers,
};

/// All of its natives.
pub fn natives(method: &'static Method) -> Option<Native> {
    let types = method.parsed_descriptor();
    Some(match method.name {
        "getLength" => native!(|thread, array: Handle| element_class(thread, *array).map(|_| array.length() as i32)),
        "newArray" => native!(|thread, element: &Class, length: i32| thread.new_array_of(element, length)),
        "multiNewArray" => native!(|thread, element: &Class, lengths: Handle| {
            let lengths = lengths.elements::<i32>().to_vec();
            if lengths.is_empty() {
                return Err(thread.throw(Fault::IllegalArgument, "Wrong number of dimensions"));
            }
            thread.new_multi_array(lengths.iter().try_fold(element, |class, _| class.array_class(thread))?, &lengths)
        }),
        "get" => native!(|thread, array: Handle, index: i32| {
            wrappers::wrap(thread, element_class(thread, *array)?.scalar(), thread.get_element(array, index)?)
        }),
        "set" => native!(|thread, array: Handle, index: i32, object: Option<Handle>| {
            let element = element_class(thread, *array)?;
            check_index(thread, *array, index)?;
            thread.set_element(array, index, convert(object.into(), element).ok_or_else(|| mismatch(thread))?)
        }),
        name if name.starts_with("get") => {
            let wanted = Scalar::from(types.result?);
            native!(|thread, array: Handle, index: i32| {
                let stored = element_class(thread, *array)?.scalar();
                let widened = wrappers::widen(stored, wanted, thread.get_element(array, index)?);
                Ok(Bits(widened.ok_or_else(|| mismatch(thread))?.slot()))
            })
        }
        _ => {
            let given = Scalar::from(*types.parameters.last()?);
            native!(|thread, array: Handle, index: i32, bits: Bits| {
                let widened = wrappers::widen(
                    given,
                    element_class(thread, *array)?.scalar(),
                    JavaValue::primitive(given.kind(), bits.0),
                );
                thread.set_element(array, index, widened.ok_or_else(|| mismatch(thread))?)
            })
        }
    })
}

fn element_class(thread: &'static Thread, array: Ref) -> Result<&'static Class> {
    array.class().element().ok_or_else(|| thread.throw(Fault::IllegalArgument, "Argument is not an array"))
}

/// A reference as what to store in a variable of this type, if it fits there.
pub fn convert<'a>(reference: JavaValue<'a>, wanted: &'static Class) -> Option<JavaValue<'a>> {
    let fits = wanted.is_primitive()
        || reference.get::<Option<Ref>>().is_none_or(|object| object.class().is_subtype_of(wanted));
    wrappers::unwrap(reference, wanted.scalar()).filter(|_| fits)
}

/// Throws for an argument of the wrong type.
pub fn mismatch(thread: &'static Thread) -> Thrown {
    thread.throw(Fault::IllegalArgument, "argument type mismatch")
}
