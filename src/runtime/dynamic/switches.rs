//! Switches on patterns. The site passes the selector and the first case to try, which a failed guard advances, and
//! gets the index of the first label that matches: -1 for null, and the number of labels if none does.

use super::Bootstrap;
use super::generator::{Generated, Generator, OBJECT};
use crate::classfile::FieldType::{self, Int};
use crate::classfile::Opcode::{self, Ifeq, Instanceof, Invokevirtual};
use crate::classfile::{AccessFlags, CodeWriter, Constant, FlatMarks, Label};
use crate::runtime::{Class, Field};

const SELECTOR: u16 = 0;
const RESTART: u16 = 1;

enum Case {
    Type(&'static str),
    Text(Vec<u16>),
    Number(i32),
    /// `None` if the enum has lost the constant since the switch was compiled.
    EnumConstant(Option<&'static Field>),
}

/// For `typeSwitch`, or for `enumSwitch`, whose strings name constants.
pub fn generate(site: &Bootstrap, marks: FlatMarks, is_on_enum: bool) -> Generated {
    let (thread, caller, types) = (site.thread, site.caller, site.types()?);
    let (&[FieldType::Object(selector), Int], Some(Int)) = (&types.parameters[..], types.result) else {
        return Ok(None);
    };
    let enumeration = is_on_enum.then(|| caller.loader.load(thread, selector)).transpose()?;
    let pool = &caller.constants_file().pool;
    let mut cases = Vec::new();
    for (&index, label) in site.arguments.iter().zip(site.constants()?) {
        let case = match (label, enumeration) {
            (Constant::Class(name), _) => caller.class_at(thread, index).map(|_| Some(Case::Type(name)))?,
            (Constant::String(name), Some(class)) => pool.utf8(name).ok().map(|name| enum_constant(class, name)),
            (Constant::String(text), None) => pool.utf16(text).ok().map(Case::Text),
            (Constant::Integer(number), None) => Some(Case::Number(number)),
            _ => None,
        };
        let Some(case) = case else { return Ok(None) };
        cases.push(case);
    }
    Generator::new(site, "Switch", &[]).finish(marks, |code| {
        let is_present = code.label();
        code.load(OBJECT, SELECTOR).jump(Opcode::Ifnonnull, is_present).int(-1).leave(Some(Int)).place(is_present);
        for (index, case) in (0..).zip(&cases) {
            let next = code.label();
            case.test(code.load(Int, RESTART).int(index).jump(Opcode::IfIcmpgt, next), next);
            code.int(index).leave(Some(Int)).place(next);
        }
        code.int(cases.len() as i32).leave(Some(Int));
    })
}

fn enum_constant(class: &'static Class, name: &str) -> Case {
    let field = class.find_field(name, &class.descriptor());
    Case::EnumConstant(field.filter(|field| field.flags.contains(AccessFlags::ENUM | AccessFlags::STATIC)))
}

impl Case {
    /// Falls through on a match.
    fn test(&self, code: &mut CodeWriter, mismatch: Label) {
        match *self {
            Case::Type(name) => _ = code.load(OBJECT, SELECTOR).class_op(Instanceof, name).jump(Ifeq, mismatch),
            Case::Text(ref text) => {
                code.string(text).load(OBJECT, SELECTOR);
                code.invoke(Invokevirtual, "java/lang/String", "equals", "(Ljava/lang/Object;)Z").jump(Ifeq, mismatch);
            }
            Case::Number(number) => {
                let compare = code.label();
                for (class, getter, result) in
                    [("java/lang/Number", "intValue", "()I"), ("java/lang/Character", "charValue", "()C")]
                {
                    let other = code.label();
                    code.load(OBJECT, SELECTOR).class_op(Instanceof, class).jump(Ifeq, other);
                    code.load(OBJECT, SELECTOR).class_op(Opcode::Checkcast, class);
                    code.invoke(Invokevirtual, class, getter, result).jump(Opcode::Goto, compare).place(other);
                }
                code.jump(Opcode::Goto, mismatch).place(compare).int(number).jump(Opcode::IfIcmpne, mismatch);
            }
            Case::EnumConstant(Some(field)) => {
                code.field(Opcode::Getstatic, field.class().name, field.name, field.descriptor);
                code.load(OBJECT, SELECTOR).jump(Opcode::IfAcmpne, mismatch);
            }
            Case::EnumConstant(None) => _ = code.jump(Opcode::Goto, mismatch),
        }
    }
}
