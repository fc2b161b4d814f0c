//! One method's bytecode and register code.

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::marks::{Mark, MarkKind};
use super::variables::Variables;
use crate::classfile::{Bytecode, ClassFile, Code, Constant, FieldType, FormatError, Opcode, Operand};
use crate::code::{Marker, Pc};
use crate::report::names::{self, Location};
use crate::report::text::{BOLD, COSTLY, FAINT, GOOD, NOTE, Table, plain, span};
use crate::runtime::{Body, JavaFrame, Thread};

#[derive(Default, Serialize)]
pub struct Bytecodes {
    bytecode: Vec<Instruction>,
    handlers: Vec<String>,
}

#[derive(Serialize)]
struct Instruction {
    offset: u32,
    line: Option<u16>,
    mnemonic: &'static str,
    operand: String,
    marks: Vec<Mark>,
}

impl Bytecodes {
    pub fn of(
        thread: &'static Thread,
        file: &ClassFile<'_>,
        code: &Code<'_>,
        body: Option<&'static Body>,
    ) -> Bytecodes {
        let mut marks = FxHashMap::<u32, Vec<Mark>>::default();
        for frame in body.filter(|_| file.knows_values).into_iter().flat_map(frames) {
            marks.entry(frame.bytecode_pc().unwrap_or_default().into()).or_default().extend(Mark::at(thread, frame));
        }
        let describe = |bytecode: Result<Bytecode<'_>, FormatError>| {
            let bytecode = bytecode.ok()?;
            let mut marks = marks.remove(&bytecode.pc).unwrap_or_default();
            if marks.is_empty() && body.is_some() && is_marker(file, &bytecode) {
                marks.push(Mark { kind: MarkKind::Flat, text: "no code: it stays flat".to_owned() });
            }
            let offset = bytecode.pc;
            let mnemonic = bytecode.opcode.mnemonic();
            let line = code.line_at(&file.pool, offset);
            let operand = operand(file, &bytecode);
            Some(Instruction { offset, line, mnemonic, operand, marks })
        };
        let handlers = code.handlers.iter().map(|handler| {
            let caught = file.pool.class_name(handler.catch_type).map_or("anything", names::short);
            format!("{}..{} catch {caught} at {}", handler.start, handler.end, handler.target)
        });
        Bytecodes { bytecode: code.instructions().map_while(describe).collect(), handlers: handlers.collect() }
    }
}

pub fn frames(body: &'static Body) -> impl Iterator<Item = JavaFrame> {
    (0..body.code.instrs.len() as u32).map(move |pc| JavaFrame { body, pc: Pc(pc) })
}

fn is_marker(file: &ClassFile<'_>, bytecode: &Bytecode<'_>) -> bool {
    let (Opcode::Invokestatic, Operand::Pool(index)) = (bytecode.opcode, bytecode.operand) else { return false };
    file.knows_values && file.pool.member(index).is_ok_and(|method| Marker::named(method.name).is_some())
}

fn operand(file: &ClassFile<'_>, bytecode: &Bytecode<'_>) -> String {
    let is_implied = bytecode.next == bytecode.pc + 1;
    match bytecode.operand {
        Operand::Number(number) if !is_implied => number.to_string(),
        Operand::Local(local) if !is_implied => local.to_string(),
        Operand::None | Operand::Number(_) | Operand::Local(_) => String::new(),
        Operand::Increment { local, amount } => format!("{local}, {amount}"),
        Operand::Counted { index, count } if bytecode.opcode == Opcode::Multianewarray => {
            format!("{}, {count}", constant(file, index))
        }
        Operand::Pool(index) | Operand::Counted { index, .. } => constant(file, index),
        Operand::Array(descriptor) => names::field_type(&descriptor[1..]),
        Operand::Target(target) => target.to_string(),
        Operand::Switch(switch) => {
            let cases: String = switch.cases().map(|(key, target)| format!("{key}: {target}, ")).collect();
            format!("{{{cases}default: {}}}", switch.default)
        }
    }
}

fn constant(file: &ClassFile<'_>, index: u16) -> String {
    let text = file.pool.get(index).and_then(|constant| {
        Ok(match constant {
            Constant::Integer(number) => number.to_string(),
            Constant::Long(number) => format!("{number}L"),
            Constant::Float(number) => format!("{number:?}f"),
            Constant::Double(number) => format!("{number:?}"),
            Constant::String(text) => format!("{:?}", String::from_utf16_lossy(&file.pool.utf16(text)?)),
            Constant::Class(name) => names::type_name(FieldType::of_class(name)),
            Constant::Field(field) => format!("{}.{}", names::short(field.class), field.name),
            Constant::Method(method) => names::member(method.class, method.name, method.descriptor),
            Constant::MethodHandle { kind, member } => {
                let member = file.pool.member(member)?;
                format!("{kind:?} {}.{}", names::short(member.class), member.name)
            }
            Constant::Dynamic(site) | Constant::InvokeDynamic(site) => {
                let handle = file.bootstrap_method(site.bootstrap).map(|method| file.pool.get(method.handle));
                let Some(Ok(Constant::MethodHandle { member, .. })) = handle else { return Ok(site.name.to_owned()) };
                names::member(file.pool.member(member)?.class, site.name, site.descriptor)
            }
            Constant::Utf8(text) | Constant::MethodType(text) | Constant::Module(text) | Constant::Package(text) => {
                text.to_owned()
            }
            Constant::NameAndType { name, descriptor } => format!("{name}:{descriptor}"),
        })
    });
    text.unwrap_or_else(|_| format!("#{index}"))
}

/// A line's number stands only at the first of its instructions.
fn line_label(line: Option<u16>, previous: &mut Option<u16>) -> String {
    let is_new = std::mem::replace(previous, line) != line;
    line.filter(|_| is_new).map(|line| format!("line {line}")).unwrap_or_default()
}

impl fmt::Display for Bytecodes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(4, "<><<<");
        let mut previous = None;
        for Instruction { offset, line, mnemonic, operand, marks } in &self.bytecode {
            let has = |kind| marks.iter().any(|mark| mark.kind == kind);
            let style = [(MarkKind::Box, COSTLY), (MarkKind::Unbox, NOTE)].into_iter().find(|(kind, _)| has(*kind));
            let marks: Vec<String> = marks.iter().map(|mark| format!("<- {}", mark.text)).collect();
            let marks = span(style.map_or(GOOD, |(_, style)| style), marks.join(" "));
            let line = span(FAINT, line_label(*line, &mut previous));
            table.row([line, plain(format!("{offset}:")), plain(mnemonic), plain(operand), marks]);
        }
        for handler in &self.handlers {
            table.remark(plain(handler));
        }
        table.fmt(f)
    }
}

#[derive(Serialize)]
pub struct RegisterListing {
    frame_size: u16,
    instructions: Vec<RegisterInstruction>,
    handlers: Vec<String>,
}

#[derive(Serialize)]
struct RegisterInstruction {
    index: u32,
    line: Option<u16>,
    text: String,
    /// As in `r2 = z.re`.
    variables: Vec<String>,
}

impl RegisterListing {
    pub fn of(body: &'static Body) -> RegisterListing {
        let variables = Variables::of(body);
        let describe = |frame: JavaFrame| {
            let pc = frame.pc;
            let operands = body.code.operands(frame.pc);
            let written = (pc.next(), operands.writes);
            let runs = [written].into_iter().chain(operands.reads.map(|run| (pc, run)));
            let named = runs.flat_map(|(pc, run)| variables.describe(pc, run));
            RegisterInstruction {
                index: pc.0,
                line: Location::of(frame).line,
                text: with_constants(body, &body.code.describe(pc)),
                variables: named.collect::<IndexSet<_>>().into_iter().collect(),
            }
        };
        let listing = body.code.to_string();
        let handlers = listing.lines().skip(body.code.instrs.len()).map(|line| with_constants(body, line.trim()));
        let instructions = frames(body).map(describe).collect();
        RegisterListing { frame_size: body.code.frame_size, instructions, handlers: handlers.collect() }
    }
}

/// Spells out each `#n`.
fn with_constants(body: &Body, text: &str) -> String {
    let mut pieces = text.split('#');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let (digits, rest) = piece.split_at(piece.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(piece.len()));
        match digits.parse().ok().zip(body.class().file()) {
            Some((index, file)) => text + &constant(file, index) + rest,
            None => text + "#" + piece,
        }
    })
}

impl fmt::Display for RegisterListing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(4, "<><<");
        let mut previous = None;
        table.remark(span(BOLD, format!("register code, in a frame of {} slots", self.frame_size)));
        for RegisterInstruction { index, line, text, variables } in &self.instructions {
            let line = span(FAINT, line_label(*line, &mut previous));
            table.row([line, plain(format!("@{index}:")), plain(text), span(NOTE, variables.join(", "))]);
        }
        for handler in &self.handlers {
            table.remark(plain(handler));
        }
        table.fmt(f)
    }
}
