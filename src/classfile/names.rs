//! Which names a class file may use (JVMS 4.2).

use super::error::require;
use super::{CONSTRUCTOR, FieldType, FormatError, INITIALIZER, MethodDescriptor};

/// The most words that the arguments of a method may take, its receiver included.
const MAX_ARGUMENT_WORDS: usize = 255;

fn is_unqualified(name: &str) -> bool {
    !name.is_empty() && !name.bytes().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

/// Checks the name of a class or the descriptor of an array type.
pub(super) fn check_class(name: &str) -> Result<(), FormatError> {
    if name.starts_with('[') {
        return check_type(FieldType::parse(name)?);
    }
    check_type(FieldType::Object(name))
}

fn check_type(checked: FieldType) -> Result<(), FormatError> {
    match checked {
        FieldType::Object(name) => require!(name.split('/').all(is_unqualified), "Illegal class name \"{name}\""),
        FieldType::Array(descriptor) => check_type(FieldType::parse(descriptor.trim_start_matches('['))?)?,
        _ => {}
    }
    Ok(())
}

/// Checks a field, a local variable or a record component.
pub(super) fn check_field<'a>(name: &str, descriptor: &'a str) -> Result<FieldType<'a>, FormatError> {
    require!(is_unqualified(name), "Illegal field name \"{name}\"");
    let parsed = FieldType::parse(descriptor)?;
    check_type(parsed)?;
    Ok(parsed)
}

pub(super) fn check_method_type(descriptor: &str) -> Result<MethodDescriptor<'_>, FormatError> {
    let parsed = MethodDescriptor::parse(descriptor)?;
    for &part in parsed.parameters.iter().chain(&parsed.result) {
        check_type(part)?;
    }
    Ok(parsed)
}

/// Gives the words that the arguments take.
pub(super) fn check_method(name: &str, descriptor: &str, has_receiver: bool) -> Result<usize, FormatError> {
    let parsed = check_method_type(descriptor)?;
    if matches!(name, CONSTRUCTOR | INITIALIZER) {
        require!(parsed.result.is_none(), "Method {name} has the illegal descriptor {descriptor}");
    } else {
        require!(is_unqualified(name) && !name.contains(['<', '>']), "Illegal method name \"{name}\"");
    }
    let words = parsed.parameter_words() + usize::from(has_receiver);
    require!(words <= MAX_ARGUMENT_WORDS, "Too many arguments in the descriptor of {name}");
    Ok(words)
}
