//! The casts, boxing and widening that stand between a functional interface's method and its implementation.

use super::generator::OBJECT;
use crate::classfile::{CodeWriter, FieldType, Opcode};
use crate::layout::{Kind, Scalar};
use crate::runtime::known;
use crate::runtime::objects::wrappers;

/// Converts the top of the stack, or returns `None` if no conversion leads from one type to the other.
pub fn convert(code: &mut CodeWriter, from: FieldType, to: FieldType) -> Option<()> {
    match (from.class_name(), to.class_name()) {
        _ if from == to => {}
        (Some(_), Some(_)) if to == OBJECT => {}
        (Some(_), Some(class)) => _ = code.class_op(Opcode::Checkcast, class),
        (None, None) => widen(code, from.into(), to.into())?,
        (None, Some(class)) => {
            let wrapped = wrappers::wrapped_by(class).unwrap_or(from.into());
            widen(code, from.into(), wrapped)?;
            let wrapper = wrappers::class_name(wrapped)?;
            code.invoke(Opcode::Invokestatic, wrapper, "valueOf", &format!("({})L{wrapper};", primitive_type(wrapped)));
            convert(code, FieldType::Object(wrapper), to)?;
        }
        (Some(class), None) => {
            let (unwrapped, holder) = match wrappers::wrapped_by(class) {
                Some(wrapped) => (wrapped, class),
                None if matches!(to, FieldType::Boolean | FieldType::Char) => {
                    (to.into(), wrappers::class_name(to.into())?)
                }
                None => (to.into(), "java/lang/Number"),
            };
            convert(code, from, FieldType::Object(holder))?;
            let (getter, descriptor) =
                (format!("{}Value", unwrapped.name()), format!("(){}", primitive_type(unwrapped)));
            widen(code.invoke(Opcode::Invokevirtual, holder, &getter, &descriptor), unwrapped, to.into())?;
        }
    }
    Some(())
}

fn primitive_type(scalar: Scalar) -> String {
    known().primitive(Some(scalar)).descriptor()
}

fn widen(code: &mut CodeWriter, from: Scalar, to: Scalar) -> Option<()> {
    let opcode = match (from.kind(), to.kind()) {
        (Kind::Int, Kind::Long) => Opcode::I2l,
        (Kind::Int, Kind::Float) => Opcode::I2f,
        (Kind::Int, Kind::Double) => Opcode::I2d,
        (Kind::Long, Kind::Float) => Opcode::L2f,
        (Kind::Long, Kind::Double) => Opcode::L2d,
        (Kind::Float, Kind::Double) => Opcode::F2d,
        _ => Opcode::Nop,
    };
    wrappers::widens(from, to).then(|| _ = code.op(opcode))
}
