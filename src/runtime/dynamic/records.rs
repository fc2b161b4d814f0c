//! The `equals`, `hashCode` and `toString` of an ordinary record. Components that are values stay flat.

use super::Bootstrap;
use super::concat::{self, Piece};
use super::generator::{Generated, Generator, OBJECT, Operand, STRING, utf16};
use crate::classfile::FieldType::{self, Boolean, Double, Float, Int, Long};
use crate::classfile::Opcode::{self, Invokestatic};
use crate::classfile::{CodeWriter, Constant, FlatMarks, HandleKind, Label};
use crate::runtime::Class;
use crate::runtime::objects::wrappers;

const EQUALS: &str = "byval$equals";

pub fn generate(site: &Bootstrap, marks: FlatMarks) -> Generated {
    let (record, types) = (site.caller, site.types()?);
    let [Constant::Class(class), Constant::String(names), getters @ ..] = &site.constants()?[..] else {
        return Ok(None);
    };
    let mut components = Vec::new();
    for getter in getters {
        let Constant::MethodHandle { kind: HandleKind::GetField, member } = *getter else { return Ok(None) };
        let field = record.field_at(site.thread, member)?;
        let (Ok(of), true) = (FieldType::parse(field.descriptor), field.class() == record && !field.is_static()) else {
            return Ok(None);
        };
        // A compiler need not write the method that compares two values without their boxes.
        let value_class = field.variable().storage.value().map(|value| Class::from_word(value.class));
        let is_flat = value_class.and_then(|class| class.declared_method(EQUALS, &format!("({of}{of})Z"))).is_some();
        components.push(Operand { of, is_flat, local: 0, field: Some((record.name, field.name)) });
    }
    let names = record.constants_file().pool.utf8(*names).map_err(|error| record.malformed(site.thread, error))?;
    let names: Vec<&str> = names.split_terminator(';').collect();
    if *class != record.name || types.parameters.first() != Some(&FieldType::Object(class)) || !marks.is_empty() {
        return Ok(None);
    }
    let generator = Generator::new(site, "Record", &[]);
    match (site.name, &types.parameters[1..], types.result) {
        ("equals", [OBJECT], Some(Boolean)) => generator.finish(marks, |code| equals(code, record, &components)),
        ("hashCode", [], Some(Int)) => generator.finish(marks, |code| hash_code(code, &components)),
        ("toString", [], Some(STRING)) if names.len() == components.len() => {
            generator.finish(marks, |code| concat::write(code, text(record, &names, &components), 1))
        }
        _ => Ok(None),
    }
}

fn equals(code: &mut CodeWriter, record: &Class, components: &[Operand]) {
    let (equal, unequal) = (code.label(), code.label());
    code.load(OBJECT, 0).load(OBJECT, 1).jump(Opcode::IfAcmpeq, equal);
    code.load(OBJECT, 1).class_op(Opcode::Instanceof, record.name).jump(Opcode::Ifeq, unequal);
    // The library compares the last component first, which an `equals` with side effects can tell.
    for &mine in components.iter().rev() {
        compare(code, mine, Operand { local: 1, ..mine }, unequal);
    }
    code.place(equal).int(1).leave(Some(Boolean)).place(unequal).int(0).leave(Some(Boolean));
}

fn compare(code: &mut CodeWriter, mine: Operand, theirs: Operand, unequal: Label) {
    theirs.push(mine.push(code));
    match mine.of {
        FieldType::Object(value) if mine.is_flat => {
            code.invoke(Invokestatic, value, EQUALS, &format!("({0}{0})Z", mine.of)).jump(Opcode::Ifeq, unequal);
        }
        FieldType::Object(_) | FieldType::Array(_) => {
            let equal = code.label();
            mine.push(code.jump(Opcode::IfAcmpeq, equal)).jump(Opcode::Ifnull, unequal);
            mine.invoke(theirs.push(mine.push(code)), "equals", "(Ljava/lang/Object;)Z");
            code.jump(Opcode::Ifeq, unequal).place(equal);
        }
        Float | Double => _ = call_wrapper(code, mine.of, "compare", 2).jump(Opcode::Ifne, unequal),
        Long => _ = code.op(Opcode::Lcmp).jump(Opcode::Ifne, unequal),
        _ => _ = code.jump(Opcode::IfIcmpne, unequal),
    }
}

/// Calls a static method of a primitive's wrapper that takes `count` such primitives and returns an `int`.
fn call_wrapper<'c, 'w>(
    code: &'c mut CodeWriter<'w>,
    of: FieldType,
    name: &str,
    count: usize,
) -> &'c mut CodeWriter<'w> {
    let wrapper = wrappers::class_name(of.into()).unwrap_or_default();
    code.invoke(Invokestatic, wrapper, name, &format!("({})I", of.to_string().repeat(count)))
}

fn hash_code(code: &mut CodeWriter, components: &[Operand]) {
    code.int(0);
    for component in components {
        let next = code.label();
        code.int(31).op(Opcode::Imul);
        if !component.of.is_reference() {
            call_wrapper(component.push(code), component.of, "hashCode", 1);
        } else {
            if !component.is_flat {
                component.push(code).jump(Opcode::Ifnull, next);
            }
            component.invoke(component.push(code), "hashCode", "()I");
        }
        code.op(Opcode::Iadd).place(next);
    }
    code.leave(Some(Int));
}

fn text<'a>(record: &Class, names: &[&str], components: &[Operand<'a>]) -> Vec<Piece<'a>> {
    let nested = record.constants_file().inner_classes().into_iter().find(|nested| nested.inner == record.name);
    let simple_name = nested.map_or(record.name.rsplit('/').next(), |nested| nested.simple_name);
    let mut pieces = vec![Piece::Text(utf16(&format!("{}[", simple_name.unwrap_or_default())))];
    for (index, (name, &component)) in names.iter().zip(components).enumerate() {
        let separator = if index == 0 { "" } else { ", " };
        pieces.extend([Piece::Text(utf16(&format!("{separator}{name}="))), Piece::Operand(component)]);
    }
    pieces.push(Piece::Text(utf16("]")));
    pieces
}
