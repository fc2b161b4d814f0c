//! The types that generated programs use.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    /// A primitive or a class of references.
    Named(&'static str),
    /// The program's value class with this number.
    Value(usize),
}

pub const BOOLEAN: Type = Type::Named("boolean");
pub const BYTE: Type = Type::Named("byte");
pub const SHORT: Type = Type::Named("short");
pub const CHAR: Type = Type::Named("char");
pub const INT: Type = Type::Named("int");
pub const LONG: Type = Type::Named("long");
pub const FLOAT: Type = Type::Named("float");
pub const DOUBLE: Type = Type::Named("double");
/// The program's own mutable class, with a field of every type.
pub const NODE: Type = Type::Named("Node");
/// The interface of nodes and values.
pub const SHAPE: Type = Type::Named("Shape");
pub const STRING: Type = Type::Named("String");
/// Anything, arrays and boxes included.
pub const OBJECT: Type = Type::Named("Object");

pub const NUMBERS: [Type; 7] = [BYTE, SHORT, CHAR, INT, LONG, FLOAT, DOUBLE];

impl Type {
    pub fn all_named() -> impl Iterator<Item = Type> {
        NUMBERS.into_iter().chain([BOOLEAN, NODE, SHAPE, STRING, OBJECT])
    }

    /// What the grammar calls it.
    pub fn family(self) -> &'static str {
        if let Type::Named(name) = self { name } else { "value" }
    }

    pub fn is_reference(self) -> bool {
        [NODE, SHAPE, STRING, OBJECT].contains(&self)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Named(name) => f.write_str(name),
            Type::Value(number) => write!(f, "V{number}"),
        }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub of: Type,
    /// Whether it is an array of that type.
    pub is_array: bool,
    pub is_assignable: bool,
}

impl Variable {
    pub fn new(name: String, of: Type, is_array: bool) -> Variable {
        Variable { name, of, is_array, is_assignable: true }
    }

    pub fn type_name(&self) -> String {
        format!("{}{}", self.of, if self.is_array { "[]" } else { "" })
    }

    pub fn declaration(&self) -> String {
        format!("{} {}", self.type_name(), self.name)
    }
}
