//! `Method.invoke` and `Constructor.newInstance`, where the library does not use method handles for them.

use super::allocate_instance;
use super::arrays::{convert, mismatch};
use super::method_of;
use crate::arguments;
use crate::heap::{Handle, Local};
use crate::jdk::natives::native;
use crate::runtime::{Fault, HasClass, Method, Native, Result, Thread, Thrown, wrappers};

/// The natives of the two native accessors.
pub fn natives(names: (&str, &str)) -> Option<Native> {
    Some(match names {
        ("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", "invoke0") => {
            native!(|thread, method: Handle, receiver: Option<Handle>, arguments: Option<Handle>| {
                invoke(thread, method_of(*method), receiver, arguments)
            })
        }
        ("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor", "newInstance0") => {
            native!(|thread, constructor: Handle, arguments: Option<Handle>| {
                let constructor = method_of(*constructor);
                let object = allocate_instance(thread, constructor.class())?;
                invoke(thread, constructor, Some(object.handle()), arguments).map(|_| object)
            })
        }
        _ => return None,
    })
}

fn invoke(
    thread: &'static Thread,
    method: &'static Method,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Option<Local>> {
    let (class, types) = (method.class(), method.parsed_descriptor());
    class.initialize(thread)?;
    let mut passed = Vec::new();
    if !method.is_static() {
        let receiver = thread.non_null(receiver)?;
        if !receiver.class().is_subtype_of(class) {
            let message = format!("object of type {} is not an instance of {class}", receiver.class());
            return Err(thread.throw(Fault::IllegalArgument, message));
        }
        passed.push(receiver.into());
    }
    let (given, expected) = (arguments.map_or(0, |array| array.length()) as usize, types.parameters.len());
    if given != expected {
        let message = format!("wrong number of arguments: {given} expected: {expected}");
        return Err(thread.throw(Fault::IllegalArgument, message));
    }
    for (index, &parameter) in (0..).zip(&types.parameters) {
        let wanted = class.loader.load_type(thread, Some(parameter))?;
        let argument = thread.get_element(thread.non_null(arguments)?, index)?;
        passed.push(convert(argument, wanted).ok_or_else(|| mismatch(thread))?);
    }
    let outcome = if method.is_static() { thread.call(method, passed) } else { thread.call_virtual(method, passed) };
    let result = outcome.map_err(|thrown| blame_target(thread, thrown))?;
    types.result.map_or(Ok(None), |result_type| wrappers::value_of(thread, result_type.into(), result))
}

fn blame_target(thread: &'static Thread, thrown: Thrown) -> Thrown {
    let cause = arguments![thread.catch(thrown)];
    let wrapper = thread.construct("java/lang/reflect/InvocationTargetException", "(Ljava/lang/Throwable;)V", cause);
    wrapper.map_or_else(|thrown| thrown, |wrapper| thread.throw_object(Some(*wrapper)))
}
