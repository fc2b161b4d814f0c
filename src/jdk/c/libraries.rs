//! Loads native libraries that are linked against `libjvm.so`.
//!
//! An update of the JDK may import a function of HotSpot's that `exports` lacks, and the dynamic linker would then
//! refuse the whole library. Each such function is defined on the spot, as one that throws.

use std::io;
use std::path::Path;

use crate::jdk::env::{Env, fatal};
use crate::jdk::host::c_library::{Binding, CLibrary};
use crate::jdk::host::installation::jdk;
use crate::platform::foreign::{self, Returned, VaList, variadic_function};
use crate::platform::{executable, symbols};
use crate::runtime::{Fault, Thread};

/// How the names of the functions in `libjvm.so` begin.
const VM_PREFIXES: [&str; 3] = ["JVM_", "JNI_", "jio_"];

/// Loads a library, which may be one of the JDK's own.
pub fn open(jdk_home: &Path, path: &Path) -> io::Result<CLibrary> {
    // If it were bound lazily, a missing function would end the process at its first call.
    let bound = path.starts_with(jdk_home).then(|| open_with_stand_ins(path, Binding::Now).ok());
    bound.flatten().map_or_else(|| open_with_stand_ins(path, Binding::Lazy), Ok)
}

fn open_with_stand_ins(path: &Path, binding: Binding) -> io::Result<CLibrary> {
    let mut defined = None;
    loop {
        let error = match CLibrary::open(path, binding) {
            Ok(library) => return Ok(library),
            Err(error) => error,
        };
        match missing_function(&error.to_string()) {
            Some(name) if defined.as_deref() != Some(name) && define_stand_in(name) => defined = Some(name.to_owned()),
            _ => return Err(error),
        }
    }
}

/// The function of the VM that a complaint of the dynamic linker is about.
fn missing_function(complaint: &str) -> Option<&str> {
    let name = complaint.rsplit_once("undefined symbol: ")?.1.split(',').next()?;
    VM_PREFIXES.iter().any(|prefix| name.starts_with(prefix)).then_some(name)
}

struct MissingFunction {
    name: String,
}

/// Tells whether it could.
fn define_stand_in(name: &str) -> bool {
    let function: &MissingFunction = Box::leak(Box::new(MissingFunction { name: name.to_owned() }));
    let code = foreign::thunk(stand_in as *const () as usize, std::ptr::from_ref(function) as usize);
    executable::install(&code).is_some_and(|code| symbols::define_function(name, code).is_ok())
}

variadic_function!(fn stand_in => refuse);

extern "C" fn refuse(_: &mut VaList, function: &'static MissingFunction) -> Returned {
    let (name, home) = (&function.name, jdk().home.display());
    let message = format!("byval lacks the function {name}, which a library needs with the JDK in {home}");
    if Thread::current().is_none() {
        fatal(&message);
    }
    Env::call_in(&mut |thread| Err(thread.throw(Fault::UnsatisfiedLink, &message)))
}
