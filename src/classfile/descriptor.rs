//! Field and method descriptors, such as `[I` and `(JLjava/lang/String;)V`.

use super::FormatError;
use smallvec::SmallVec;
use std::fmt;

/// The type of a field, a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldType<'a> {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Holds the class name.
    Object(&'a str),
    /// Holds the whole descriptor.
    Array(&'a str),
}

/// The types of a method's parameters and result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodDescriptor<'a> {
    pub parameters: SmallVec<[FieldType<'a>; 6]>,
    /// `None` for `void`.
    pub result: Option<FieldType<'a>>,
}

impl<'a> FieldType<'a> {
    /// The most dimensions that an array type may have.
    pub const MAX_DIMENSIONS: usize = 255;

    /// Parses a whole field descriptor.
    pub fn parse(descriptor: &'a str) -> Result<Self, FormatError> {
        match Self::split_first(descriptor) {
            Some((parsed, "")) => Ok(parsed),
            _ => Err(illegal(descriptor)),
        }
    }

    /// The type that a class constant names.
    pub fn of_class(name: &'a str) -> Self {
        if name.starts_with('[') { FieldType::Array(name) } else { FieldType::Object(name) }
    }

    #[inline]
    fn split_first(text: &'a str) -> Option<(Self, &'a str)> {
        let primitive = match text.as_bytes().first()? {
            b'Z' => FieldType::Boolean,
            b'B' => FieldType::Byte,
            b'C' => FieldType::Char,
            b'S' => FieldType::Short,
            b'I' => FieldType::Int,
            b'J' => FieldType::Long,
            b'F' => FieldType::Float,
            b'D' => FieldType::Double,
            b'L' => {
                let end = text.bytes().position(|byte| byte == b';').filter(|&end| end > 1)?;
                return Some((FieldType::Object(&text[1..end]), &text[end + 1..]));
            }
            b'[' => return Self::split_array(text),
            _ => return None,
        };
        Some((primitive, &text[1..]))
    }

    fn split_array(text: &'a str) -> Option<(Self, &'a str)> {
        let element = text.trim_start_matches('[');
        let (_, rest) = Self::split_first(element)?;
        let array = FieldType::Array(&text[..text.len() - rest.len()]);
        (text.len() - element.len() <= Self::MAX_DIMENSIONS).then_some((array, rest))
    }

    /// The name of a class or array type, as a class constant spells it.
    pub fn class_name(self) -> Option<&'a str> {
        match self {
            FieldType::Object(name) | FieldType::Array(name) => Some(name),
            _ => None,
        }
    }

    /// The type of an array's elements.
    pub fn component(self) -> Option<Self> {
        let FieldType::Array(descriptor) = self else { return None };
        Self::parse(descriptor.get(1..)?).ok()
    }

    /// Whether this is a class or an array type.
    pub fn is_reference(self) -> bool {
        self.class_name().is_some()
    }

    /// How many local variables or operand stack entries bytecode spends on this type.
    pub fn words(self) -> usize {
        if matches!(self, FieldType::Long | FieldType::Double) { 2 } else { 1 }
    }
}

/// Writes the descriptor.
impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            FieldType::Boolean => "Z",
            FieldType::Byte => "B",
            FieldType::Char => "C",
            FieldType::Short => "S",
            FieldType::Int => "I",
            FieldType::Long => "J",
            FieldType::Float => "F",
            FieldType::Double => "D",
            FieldType::Object(name) => return write!(f, "L{name};"),
            FieldType::Array(descriptor) => descriptor,
        })
    }
}

impl<'a> MethodDescriptor<'a> {
    /// Parses a whole method descriptor.
    pub fn parse(descriptor: &'a str) -> Result<Self, FormatError> {
        let mut rest = descriptor.strip_prefix('(').ok_or_else(|| illegal(descriptor))?;
        let mut parameters = SmallVec::new();
        while let Some((parameter, tail)) = FieldType::split_first(rest) {
            parameters.push(parameter);
            rest = tail;
        }
        let result = match rest.strip_prefix(')').ok_or_else(|| illegal(descriptor))? {
            "V" => None,
            result => Some(FieldType::parse(result).map_err(|_| illegal(descriptor))?),
        };
        Ok(MethodDescriptor { parameters, result })
    }

    /// How many local variables the parameters take, not counting a receiver.
    pub fn parameter_words(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.words()).sum()
    }
}

/// Writes the descriptor.
impl fmt::Display for MethodDescriptor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(")?;
        for parameter in &self.parameters {
            parameter.fmt(f)?;
        }
        match self.result {
            Some(result) => write!(f, "){result}"),
            None => f.write_str(")V"),
        }
    }
}

#[cold]
fn illegal(descriptor: &str) -> FormatError {
    FormatError::malformed(format_args!("Illegal descriptor \"{descriptor}\""))
}
