//! Which classes check their `assert` statements: `-ea`, `-da` and their kin.

use super::boot::jdk;
use super::natives::{names, native, string_array};
use crate::arguments;
use crate::heap::Local;
use crate::layout::Scalar;
use crate::runtime::{Class, KnownField, Method, Native, Result, Thread};

/// The switches of the command line.
#[derive(Default)]
pub struct Assertions {
    pub in_system_classes: bool,
    in_user_classes: bool,
    classes: Vec<(String, bool)>,
    packages: Vec<(String, bool)>,
}

impl Assertions {
    /// `scope` is a class, a package followed by `...`, or empty for all of the user's classes.
    pub fn set(&mut self, scope: &str, is_enabled: bool) {
        match scope.strip_suffix("...") {
            Some(package) => self.packages.push((package.to_owned(), is_enabled)),
            None if scope.is_empty() => self.in_user_classes = is_enabled,
            None => self.classes.push((scope.to_owned(), is_enabled)),
        }
    }

    /// The narrowest scope decides, and of equal ones the last.
    fn apply_to(&self, class: &'static Class) -> bool {
        let default = if class.loader.is_boot() { self.in_system_classes } else { self.in_user_classes };
        if self.classes.is_empty() && self.packages.is_empty() {
            return default;
        }
        let last = |list: &[(String, bool)], name: &str| list.iter().rfind(|row| row.0 == name).map(|row| row.1);
        let package = class.package().replace('/', ".");
        let mut packages = std::iter::successors(Some(&*package), |package| Some(package.rsplit_once('.')?.0));
        let by_class = last(&self.classes, &class.to_string());
        by_class.or_else(|| packages.find_map(|package| last(&self.packages, package))).unwrap_or(default)
    }
}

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
