//! `Call…Method` and `NewObject`. A method knows its types, so one function serves all ten kinds of result.

use smallvec::SmallVec;

use super::convert::{FromC, ToC, slot_from_c, slot_to_c};
use super::env::Env;
use crate::heap::Ref;
use crate::jdk::unsafe_runtime::allocate_instance;
use crate::layout::Scalar;
use crate::platform::foreign::{Returned, VaList, variadic_function};
use crate::runtime::{Class, Method, Result, Slot, Thread};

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

/// Defines a function that yields the addresses of the plain, the `V` and the `A` form. All three are variadic to us.
macro_rules! three_forms {
    ($($name:ident: $target:ident,)*) => {$(
        pub fn $name() -> [usize; 3] {
            unsafe extern "C" fn entry<const FORM: usize>(all: &mut VaList) -> Returned {
                let form = [Form::Variadic, Form::VaList, Form::Array][FORM];
                // SAFETY: the JNI specification makes the caller pass what this target and form take.
                Env::call_in(&mut |thread| unsafe { call(thread, Target::$target, form, all) })
            }
            variadic_function!(fn plain => entry::<0>);
            variadic_function!(fn with_list => entry::<1>);
            variadic_function!(fn with_array => entry::<2>);
            [plain as *const (), with_list as *const (), with_array as *const ()].map(|function| function as usize)
        }
    )*};
}

three_forms! {
    call_method: Virtual,
    call_nonvirtual_method: Nonvirtual,
    call_static_method: Static,
    new_object: New,
}

/// # Safety
/// `all` holds the arguments of the JNI function for this target and form, from the `JNIEnv` on.
unsafe fn call(thread: &'static Thread, target: Target, form: Form, all: &mut VaList) -> Result<u64> {
    // SAFETY: the caller's promise.
    let (first, method) = unsafe {
        all.take(false);
        let first = Ref::from_c(thread, all.take(false))?;
        (target == Target::Nonvirtual).then(|| all.take(false));
        (first, <&Method>::from_c(thread, all.take(false))?)
    };
    let receiver = match target {
        Target::Static => None,
        Target::New => Some(thread.keep(allocate_instance(thread, Class::from_mirror(first))?)),
        Target::Virtual | Target::Nonvirtual => Some(first),
    };
    let descriptor = method.parsed_descriptor();
    let scalars = descriptor.parameters.iter().map(|&parameter| Scalar::from(parameter));
    let mut arguments: SmallVec<[u64; 8]> = receiver.iter().map(|object| object.slot()).collect();
    // SAFETY: the caller's promise.
    unsafe {
        match form {
            Form::Variadic => arguments.extend(scalars.clone().map(|scalar| take_promoted(all, scalar))),
            Form::VaList => {
                let list = &mut *all.take_pointer::<VaList>();
                arguments.extend(scalars.clone().map(|scalar| take_promoted(list, scalar)));
            }
            Form::Array => {
                let values = all.take_pointer::<u64>();
                arguments.extend(scalars.clone().enumerate().map(|(at, scalar)| slot_from_c(scalar, *values.add(at))));
            }
        }
    }
    // A global reference does not keep its object in place, and a long list of arguments is not on the stack.
    let kept = thread.kept_count();
    for (&slot, _) in arguments.iter().skip(receiver.iter().len()).zip(scalars).filter(|(_, of)| *of == Scalar::Ref) {
        Option::<Ref>::from_slot(slot).to_c(thread);
    }
    let result = match target {
        Target::Virtual => thread.call_virtual(method, &arguments),
        _ => thread.call(method, &arguments),
    };
    thread.release_kept(kept);
    let result = slot_to_c(thread, descriptor.result.map_or(Scalar::Long, Scalar::from), result?);
    Ok(if target == Target::New { receiver.slot() } else { result })
}

/// # Safety
/// The next argument is of this type.
unsafe fn take_promoted(list: &mut VaList, scalar: Scalar) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let word = list.take(scalar.kind().is_floating());
        if scalar == Scalar::Float { (f64::from_bits(word) as f32).slot() } else { slot_from_c(scalar, word) }
    }
}
