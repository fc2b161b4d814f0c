//! Finds the C function of a native method, and calls it.

use std::ffi::{CString, c_void};
use std::fmt::Write;

use super::convert::value_from_c;
use crate::arguments;
use crate::jdk::env::Env;
use crate::jdk::host::installation::jdk;
use crate::layout::Scalar;
use crate::platform::foreign::Arguments;
use crate::runtime::{Fault, Method, Native, Result, Slot, Slots, Thread, strings};

/// Finds a method's C function by its mangled name, or throws `UnsatisfiedLinkError`.
pub fn bind(thread: &'static Thread, method: &'static Method) -> Result<Native> {
    let class = method.class();
    let short = format!("Java_{}_{}", mangle(class.name), mangle(method.name));
    let parameters = method.descriptor[1..].split(')').next().unwrap_or_default();
    let names = [short.clone(), format!("{short}__{}", mangle(parameters))];
    let in_libjava =
        |name: &String| Some(jdk().libjava.symbol(&CString::new(&**name).ok()?)).filter(|&address| address != 0);
    let mut address = names.iter().filter(|_| class.loader.is_boot()).find_map(in_libjava);
    for name in &names {
        if address.is_none() {
            let (entry, java_name) = (strings::new(thread, name)?, strings::new(thread, method.name)?);
            let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
            let arguments = arguments![class.loader, class, entry, java_name];
            let found = thread.call_static("java/lang/ClassLoader", "findNative", descriptor, arguments)?;
            address = Some(found.get::<u64>() as usize).filter(|&address| address != 0);
        }
    }
    let missing = || {
        if class.loader.is_boot() {
            format!(" is not supported by byval, with the JDK in {}", jdk().home.display())
        } else {
            String::new()
        }
    };
    let address = address.ok_or_else(|| thread.throw(Fault::UnsatisfiedLink, format_args!("{method}{}", missing())))?;
    // SAFETY: a symbol of this name promises to be this method's function.
    Ok(unsafe { calling(method, address) })
}

fn mangle(name: &str) -> String {
    name.encode_utf16().fold(String::new(), |mut mangled, unit| {
        match u8::try_from(unit).unwrap_or(0) {
            b'/' => mangled.push('_'),
            b'_' => mangled.push_str("_1"),
            b';' => mangled.push_str("_2"),
            b'[' => mangled.push_str("_3"),
            plain if plain.is_ascii_alphanumeric() => mangled.push(plain.into()),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
        mangled
    })
}

/// # Safety
/// `address` is that of a C function with the method's JNI signature.
pub unsafe fn calling(method: &'static Method, address: usize) -> Native {
    let descriptor = method.parsed_descriptor();
    let is_floating = |scalar: Scalar| scalar.kind().is_floating();
    let receiver = (!method.is_static()).then_some(false);
    let floating: Vec<bool> =
        receiver.into_iter().chain(descriptor.parameters.iter().map(|&of| is_floating(of.into()))).collect();
    let result = descriptor.result.map_or(Scalar::Long, Scalar::from);
    let code = move |thread: &'static Thread, slots: &Slots| {
        // The method's frame keeps its arguments in place, so each slot is a local reference as it is.
        let returned = Env::call_out(thread, |env| {
            let mut arguments = Arguments::default();
            arguments.push(env as u64, false);
            if method.is_static() {
                arguments.push(method.class().mirror().slot(), false);
            }
            for (slot, &is_floating) in slots.iter().zip(&floating) {
                arguments.push(slot.get(), is_floating);
            }
            // SAFETY: the promise of whoever made this native.
            unsafe { arguments.call(address as *const c_void) }
        });
        thread.check_pending()?;
        // SAFETY: a function that has not thrown returns a `jobject` for a reference.
        Ok(unsafe { value_from_c(thread, result, returned.bits(is_floating(result))) }.slot())
    };
    // SAFETY: the code goes by the method's descriptor.
    unsafe { Native::of_method(method, code) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_mangled_as_the_specification_says() {
        assert_eq!(super::mangle("a_b/C$é[Lx;"), "a_1b_C_00024_000e9_3Lx_2");
    }
}
