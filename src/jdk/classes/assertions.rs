//! The natives by which the library asks whose assertions are enabled.

use crate::arguments;
use crate::heap::Local;
use crate::jdk::host::assertion_scopes::Assertions;
use crate::jdk::host::installation::jdk;
use crate::jdk::natives::{names, native, string_array};
use crate::layout::Scalar;
use crate::runtime::{Class, KnownField, Method, Native, Result, Thread};

/// The switches of the command line.
const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";
static CLASSES: [KnownField; 2] = [KnownField::new(DIRECTIVES, "classes"), KnownField::new(DIRECTIVES, "classEnabled")];
static PACKAGES: [KnownField; 2] =
    [KnownField::new(DIRECTIVES, "packages"), KnownField::new(DIRECTIVES, "packageEnabled")];
static DEFAULT: KnownField = KnownField::new(DIRECTIVES, "deflt");

/// The natives that ask for those switches.
pub fn natives(method: &'static Method) -> Option<Native> {
    let assertions = &jdk().launch.assertions;
    Some(match names(method) {
        ("java/lang/Class", "desiredAssertionStatus0") => native!(|_, class: &Class| Ok(assertions.apply_to(class))),
        ("java/lang/ClassLoader", "retrieveDirectives") => native!(|thread| directives(thread, assertions)),
        _ => return None,
    })
}

fn directives(thread: &'static Thread, assertions: &Assertions) -> Result<Local> {
    let directives = thread.construct(DIRECTIVES, "()V", arguments![])?;
    for ([names, switches], rows) in [(&CLASSES, &assertions.classes), (&PACKAGES, &assertions.packages)] {
        names.set(&directives, string_array(thread, rows.iter().map(|row| &row.0))?);
        let array = thread.new_primitive_array(Scalar::Boolean, rows.len() as i32)?;
        array.elements().write(rows.iter().map(|row| u8::from(row.1)));
        switches.set(&directives, array);
    }
    DEFAULT.set(&directives, assertions.in_user_classes);
    Ok(directives)
}
