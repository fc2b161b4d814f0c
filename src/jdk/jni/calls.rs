//! `Call…Method` and `NewObject`. A method knows its types, so one function serves all ten kinds of result.

use super::convert::{FromC, ToC, value_from_c};
use crate::heap::Local;
use crate::jdk::env::Env;
use crate::jdk::env::table::{Table, entries};
use crate::jdk::reflection::allocate_instance;
use crate::layout::Scalar;
use crate::platform::foreign::{Returned, VaList, variadic_function};
use crate::runtime::{Class, JavaValue, Method, Result, Thread};

/// What a function calls, and so which arguments come before the method's own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    /// An object and a method.
    Virtual,
    /// An object, a class and a method.
    Nonvirtual,
    /// A class and a method, here and for `New`.
    Static,
    New,
}

/// Where the method's arguments are.
#[derive(Clone, Copy)]
enum Form {
    Variadic,
    VaList,
    Array,
}

/// The address of the function for a target and a form. All are variadic to us.
macro_rules! caller {
    ($target:ident, $form:ident) => {{
        unsafe extern "C" fn entry(all: &mut VaList) -> Returned {
            // SAFETY: the JNI specification makes the caller pass what this target and form take.
            Env::call_in(&mut |thread| unsafe { call(thread, Target::$target, Form::$form, all) })
        }
        variadic_function!(fn function => entry);
        function as *const () as usize
    }};
}

pub(super) fn fill(table: &Table) {
    entries! {
        table;
        NewObject => caller!(New, Variadic),
        NewObjectV => caller!(New, VaList),
        NewObjectA => caller!(New, Array),

        CallObjectMethod | CallBooleanMethod | CallByteMethod | CallCharMethod | CallShortMethod
        | CallIntMethod | CallLongMethod | CallFloatMethod | CallDoubleMethod | CallVoidMethod => caller!(Virtual, Variadic),

        CallObjectMethodV | CallBooleanMethodV | CallByteMethodV | CallCharMethodV | CallShortMethodV
        | CallIntMethodV | CallLongMethodV | CallFloatMethodV | CallDoubleMethodV | CallVoidMethodV => caller!(Virtual, VaList),

        CallObjectMethodA | CallBooleanMethodA | CallByteMethodA | CallCharMethodA | CallShortMethodA
        | CallIntMethodA | CallLongMethodA | CallFloatMethodA | CallDoubleMethodA | CallVoidMethodA => caller!(Virtual, Array),

        CallNonvirtualObjectMethod | CallNonvirtualBooleanMethod | CallNonvirtualByteMethod
        | CallNonvirtualCharMethod | CallNonvirtualShortMethod | CallNonvirtualIntMethod
        | CallNonvirtualLongMethod | CallNonvirtualFloatMethod | CallNonvirtualDoubleMethod
        | CallNonvirtualVoidMethod
        => caller!(Nonvirtual, Variadic),

        CallNonvirtualObjectMethodV | CallNonvirtualBooleanMethodV | CallNonvirtualByteMethodV
        | CallNonvirtualCharMethodV | CallNonvirtualShortMethodV | CallNonvirtualIntMethodV
        | CallNonvirtualLongMethodV | CallNonvirtualFloatMethodV | CallNonvirtualDoubleMethodV
        | CallNonvirtualVoidMethodV
        => caller!(Nonvirtual, VaList),

        CallNonvirtualObjectMethodA | CallNonvirtualBooleanMethodA | CallNonvirtualByteMethodA
        | CallNonvirtualCharMethodA | CallNonvirtualShortMethodA | CallNonvirtualIntMethodA
        | CallNonvirtualLongMethodA | CallNonvirtualFloatMethodA | CallNonvirtualDoubleMethodA
        | CallNonvirtualVoidMethodA
        => caller!(Nonvirtual, Array),

        CallStaticObjectMethod | CallStaticBooleanMethod | CallStaticByteMethod | CallStaticCharMethod
        | CallStaticShortMethod | CallStaticIntMethod | CallStaticLongMethod | CallStaticFloatMethod
        | CallStaticDoubleMethod | CallStaticVoidMethod => caller!(Static, Variadic),

        CallStaticObjectMethodV | CallStaticBooleanMethodV | CallStaticByteMethodV | CallStaticCharMethodV
        | CallStaticShortMethodV | CallStaticIntMethodV | CallStaticLongMethodV | CallStaticFloatMethodV
        | CallStaticDoubleMethodV | CallStaticVoidMethodV => caller!(Static, VaList),

        CallStaticObjectMethodA | CallStaticBooleanMethodA | CallStaticByteMethodA | CallStaticCharMethodA
        | CallStaticShortMethodA | CallStaticIntMethodA | CallStaticLongMethodA | CallStaticFloatMethodA
        | CallStaticDoubleMethodA | CallStaticVoidMethodA => caller!(Static, Array),
    }
}

/// # Safety
/// `all` holds the arguments of the JNI function for this target and form, from the `JNIEnv` on.
unsafe fn call(thread: &'static Thread, target: Target, form: Form, all: &mut VaList) -> Result<u64> {
    // SAFETY: the caller's promise.
    let (first, method) = unsafe {
        all.take(false);
        let first = Local::from_c(thread, all.take(false))?;
        (target == Target::Nonvirtual).then(|| all.take(false));
        (first, <&Method>::from_c(thread, all.take(false))?)
    };
    let receiver = match target {
        Target::Static => None,
        Target::New => Some(allocate_instance(thread, Class::from_mirror(*first))?),
        Target::Virtual | Target::Nonvirtual => Some(first),
    };
    let descriptor = method.parsed_descriptor();
    let scalars = descriptor.parameters.iter().map(|&parameter| Scalar::from(parameter));
    let mut arguments: Vec<JavaValue> = receiver.iter().map(JavaValue::from).collect();
    // SAFETY: the caller's promise.
    unsafe {
        match form {
            Form::Variadic => arguments.extend(scalars.map(|scalar| take_promoted(thread, all, scalar))),
            Form::VaList => {
                let list = &mut *all.take_pointer::<VaList>();
                arguments.extend(scalars.map(|scalar| take_promoted(thread, list, scalar)));
            }
            Form::Array => {
                let values = all.take_pointer::<u64>();
                arguments.extend(scalars.enumerate().map(|(at, scalar)| value_from_c(thread, scalar, *values.add(at))));
            }
        }
    }
    let result = match target {
        Target::Virtual => thread.call_virtual(method, arguments)?,
        _ => thread.call(method, arguments)?,
    };
    Ok(if target == Target::New { receiver.to_c(thread) } else { result.to_c(thread) })
}

/// # Safety
/// The next argument is of this type.
unsafe fn take_promoted(thread: &'static Thread, list: &mut VaList, scalar: Scalar) -> JavaValue<'static> {
    // SAFETY: the caller's promise.
    unsafe {
        let word = list.take(scalar.kind().is_floating());
        if scalar == Scalar::Float { (f64::from_bits(word) as f32).into() } else { value_from_c(thread, scalar, word) }
    }
}
