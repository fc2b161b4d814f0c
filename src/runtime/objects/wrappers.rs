//! Primitives in their wrapper objects, and the widening conversions between them (JLS 5.1.2).

use crate::arguments;
use crate::heap::{Local, Ref};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Class, HasClass, JavaValue, Result, Thread, load_scalar, store_scalar};

const WRAPPERS: [(Scalar, &str); 8] = [
    (Scalar::Boolean, "java/lang/Boolean"),
    (Scalar::Byte, "java/lang/Byte"),
    (Scalar::Char, "java/lang/Character"),
    (Scalar::Short, "java/lang/Short"),
    (Scalar::Int, "java/lang/Integer"),
    (Scalar::Long, "java/lang/Long"),
    (Scalar::Float, "java/lang/Float"),
    (Scalar::Double, "java/lang/Double"),
];

/// `None` for a reference.
pub fn class_name(scalar: Scalar) -> Option<&'static str> {
    WRAPPERS.into_iter().find(|&(wrapped, _)| wrapped == scalar).map(|(_, name)| name)
}

/// The primitive that a class of this name wraps.
pub fn wrapped_by(class_name: &str) -> Option<Scalar> {
    WRAPPERS.into_iter().find(|&(_, name)| name == class_name).map(|(wrapped, _)| wrapped)
}

fn value_offset(wrapper: &Class) -> usize {
    let field = wrapper.fields.iter().find(|field| !field.is_static()).expect("a wrapper has one instance field");
    field.variable().place[0].offset as usize
}

/// As an object: a primitive in a new wrapper, and a reference as it is.
pub fn wrap(thread: &'static Thread, scalar: Scalar, value: JavaValue) -> Result<Option<Local>> {
    assert_eq!(value.kind(), scalar.kind());
    let Some(name) = class_name(scalar) else { return Ok(value.into_object()) };
    let class = thread.initialized_class(name)?;
    let wrapper = thread.allocate(class)?;
    // SAFETY: the wrapper's field has this type.
    unsafe { store_scalar(wrapper.address() + value_offset(class), scalar, value.slot()) };
    Ok(Some(wrapper))
}

/// As [`wrap`], but a small number gets the wrapper that the library keeps for it.
pub fn value_of(thread: &'static Thread, scalar: Scalar, value: JavaValue) -> Result<Option<Local>> {
    let Some(name) = class_name(scalar) else { return Ok(value.into_object()) };
    let descriptor = format!("({})L{name};", crate::runtime::known().primitive(Some(scalar)).descriptor());
    thread.call_static(name, "valueOf", &descriptor, arguments![value]).map(JavaValue::into_object)
}

/// A reference as the type `wanted`, if unboxing and widening lead there. The class of a reference is not checked.
pub fn unwrap(reference: JavaValue, wanted: Scalar) -> Option<JavaValue> {
    let object = reference.get::<Option<Ref>>();
    if wanted == Scalar::Ref {
        return Some(reference);
    }
    let class = object?.class();
    let scalar = wrapped_by(class.name)?;
    // SAFETY: only the boot loader defines classes in `java.lang`, so this is a wrapper, whose field has this type.
    let slot = unsafe { load_scalar(object?.address() + value_offset(class), scalar) };
    widen(scalar, wanted, JavaValue::primitive(scalar.kind(), slot))
}

/// Whether a primitive converts to another without a cast.
pub fn widens(from: Scalar, to: Scalar) -> bool {
    use Scalar::*;
    match to {
        _ if from == to => true,
        Short => from == Byte,
        Int => matches!(from, Byte | Char | Short),
        Long => widens(from, Int),
        Float => widens(from, Long),
        Double => widens(from, Float),
        Boolean | Byte | Char | Ref => false,
    }
}

/// Converts between two types, if that takes no cast.
pub fn widen(from: Scalar, to: Scalar, value: JavaValue) -> Option<JavaValue> {
    // An `int` is sign-extended in its slot, so it is a `long` already.
    let integer = value.slot() as i64;
    widens(from, to).then(|| match (from.kind(), to.kind()) {
        (Kind::Int, Kind::Long) => integer.into(),
        (Kind::Int | Kind::Long, Kind::Float) => (integer as f32).into(),
        (Kind::Int | Kind::Long, Kind::Double) => (integer as f64).into(),
        (Kind::Float, Kind::Double) => f64::from(value.get::<f32>()).into(),
        _ => value,
    })
}
