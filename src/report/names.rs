//! Types, methods and places in the source, as a Java programmer writes them.

use std::fmt;

use serde::Serialize;

use crate::classfile::{FieldType, MethodDescriptor};
use crate::layout::Scalar;
use crate::runtime::{JavaFrame, Method};

pub fn dotted(class: &str) -> String {
    class.replace('/', ".")
}

/// A class without its package.
pub fn short(class: &str) -> &str {
    class.rsplit('/').next().unwrap_or(class)
}

/// As in `String[]`.
pub fn type_name(of: FieldType<'_>) -> String {
    match (of, of.component()) {
        (_, Some(component)) => type_name(component) + "[]",
        (FieldType::Object(class) | FieldType::Array(class), _) => short(class).to_owned(),
        (primitive, _) => Scalar::from(primitive).name().to_owned(),
    }
}

/// As source code spells it. A malformed descriptor is left as it is.
pub fn field_type(descriptor: &str) -> String {
    FieldType::parse(descriptor).map_or_else(|_| descriptor.to_owned(), type_name)
}

/// As in `List.add(int, Object)`.
pub fn member(class: &str, name: &str, descriptor: &str) -> String {
    let parameters = MethodDescriptor::parse(descriptor).map(|types| types.parameters).unwrap_or_default();
    let parameters: Vec<String> = parameters.into_iter().map(type_name).collect();
    format!("{}.{name}({})", type_name(FieldType::of_class(class)), parameters.join(", "))
}

pub fn method(method: &Method) -> String {
    member(method.class().name, method.name, method.descriptor)
}

/// Whether a user who writes `wanted` means this class. Packages and enclosing classes may be left out.
pub fn is_class(class: &str, wanted: &str) -> bool {
    let [class, wanted] = [class, wanted].map(|name| format!(".{}", name.replace(['/', '$'], ".")));
    class.ends_with(&wanted)
}

/// `wanted` is `name` or `Class.name`.
pub fn is_method(class: &str, name: &str, wanted: &str) -> bool {
    wanted.rsplit_once('.').map_or(name == wanted, |(holder, wanted)| name == wanted && is_class(class, holder))
}

/// A place in the source, as far as the class file tells.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: Option<&'static str>,
    pub line: Option<u16>,
    pub class: String,
    pub method: &'static str,
}

impl Location {
    pub fn of(frame: JavaFrame) -> Location {
        let method = frame.method();
        let file = frame.method().class().file();
        let line = || method.info()?.code.as_ref()?.line_at(&file?.pool, frame.bytecode_pc()?.into());
        let class = method.class().to_string();
        Location { file: file.and_then(|file| file.source_file()), line: line(), class, method: method.name }
    }
}

/// As in `Main.java:12`, or `Main.run` in a class that was compiled without lines.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.zip(self.line) {
            Some((file, line)) => write!(f, "{file}:{line}"),
            None => write!(f, "{}.{}", self.class, self.method),
        }
    }
}
