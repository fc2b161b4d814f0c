//! `java.lang.reflect.Array`.

use crate::heap::Ref;
use crate::jdk::natives::native;
use crate::layout::Scalar;
use crate::runtime::{Class, Fault, HasClass, Method, Native, Result, Thread, Thrown, check_index, wrappers};

pub fn natives(method: &'static Method) -> Option<Native> {
    let types = method.parsed_descriptor();
    Some(match method.name {
        "getLength" => native!(|thread, array: Ref| element_class(thread, array).map(|_| array.length() as i32)),
        "newArray" => native!(|thread, element: &Class, length: i32| thread.new_array_of(element, length)),
        "multiNewArray" => native!(|thread, element: &Class, lengths: Ref| {
            let lengths = lengths.elements::<i32>().to_vec();
            if lengths.is_empty() {
                return Err(thread.throw(Fault::IllegalArgument, "Wrong number of dimensions"));
            }
            thread.new_multi_array(lengths.iter().try_fold(element, |class, _| class.array_class(thread))?, &lengths)
        }),
        "get" => native!(|thread, array: Ref, index: i32| {
            wrappers::wrap(thread, element_class(thread, array)?.scalar(), thread.get_element(array, index)?)
        }),
        "set" => native!(|thread, array: Ref, index: i32, object: Option<Ref>| {
            let element = element_class(thread, array)?;
            check_index(thread, array, index)?;
            thread.set_element(array, index, convert(object, element).ok_or_else(|| mismatch(thread))?)
        }),
        name if name.starts_with("get") => {
            let wanted = Scalar::from(types.result?);
            native!(|thread, array: Ref, index: i32| {
                let stored = element_class(thread, array)?.scalar();
                wrappers::widen(stored, wanted, thread.get_element(array, index)?).ok_or_else(|| mismatch(thread))
            })
        }
        _ => {
            let given = Scalar::from(*types.parameters.last()?);
            native!(|thread, array: Ref, index: i32, slot: u64| {
                let widened = wrappers::widen(given, element_class(thread, array)?.scalar(), slot);
                thread.set_element(array, index, widened.ok_or_else(|| mismatch(thread))?)
            })
        }
    })
}

fn element_class(thread: &'static Thread, array: Ref) -> Result<&'static Class> {
    array.class().element().ok_or_else(|| thread.throw(Fault::IllegalArgument, "Argument is not an array"))
}

/// An object as a slot for a variable of this type, if it fits there.
pub fn convert(object: Option<Ref>, wanted: &'static Class) -> Option<u64> {
    let fits = wanted.is_primitive() || object.is_none_or(|object| object.class().is_subtype_of(wanted));
    wrappers::unwrap(object, wanted.scalar()).filter(|_| fits)
}

pub fn mismatch(thread: &'static Thread) -> Thrown {
    thread.throw(Fault::IllegalArgument, "argument type mismatch")
}
