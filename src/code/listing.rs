//! Register code as text, one instruction to a line. `#n` is an entry of the constant pool, and `@n` an instruction.

use std::fmt;

use super::{Condition, FieldSiteId, Instr, LoopId, OnNull, Pc, Reg, RegisterCode};
use crate::layout::Kind;

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl fmt::Display for Pc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.0)
    }
}

impl fmt::Display for LoopId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Condition::Less => "<",
            Condition::Equal => "==",
            Condition::LessOrEqual => "<=",
            Condition::Greater => ">",
            Condition::NotEqual => "!=",
            Condition::GreaterOrEqual => ">=",
        })
    }
}

/// Names a run by its first and last slot.
fn run(slots: &std::ops::Range<usize>) -> String {
    match slots.len() {
        0 => "()".to_owned(),
        1 => format!("r{}", slots.start),
        _ => format!("r{}..r{}", slots.start, slots.end - 1),
    }
}

fn lowercase(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

impl RegisterCode {
    /// One instruction, without its position.
    pub fn describe(&self, pc: Pc) -> String {
        let operands = self.operands(pc);
        let [a, b, c] = operands.reads.each_ref().map(run);
        let field = |site: FieldSiteId| self.fields[site.index()].field;
        let text = match self.instrs[pc.index()] {
            Instr::Const { kind: Kind::Ref, .. } => "null".to_owned(),
            Instr::Const { kind: Kind::Float, bits, .. } => format!("{:?}f", f32::from_bits(bits as u32)),
            Instr::Const { kind: Kind::Double, bits, .. } => format!("{:?}", f64::from_bits(bits)),
            Instr::Const { kind, bits, .. } => format!("{}{}", bits as i64, if kind == Kind::Long { "L" } else { "" }),
            Instr::LoadConstant { constant, .. } => format!("constant #{constant}"),
            Instr::Move { .. } | Instr::MoveRun { .. } => a,
            Instr::Unary { op, kind, .. } => format!("{}.{} {a}", lowercase(op), lowercase(kind)),
            Instr::Binary { op, kind, .. } => format!("{}.{} {a}, {b}", lowercase(op), lowercase(kind)),
            Instr::Increment { by, .. } => format!("add.int {a}, {by}"),
            Instr::Jump { to } => format!("goto {to}"),
            Instr::Branch { when, to, .. } => format!("if {a} {when} {b} goto {to}"),
            Instr::BranchConst { when, b, to, .. } => format!("if {a} {when} {b} goto {to}"),
            Instr::Switch { table, .. } => {
                let table = &self.switches[table.index()];
                let cases: Vec<_> = table.cases.iter().map(|(key, to)| format!("{key}: {to}, ")).collect();
                format!("switch {a} {{{}default: {}}}", cases.concat(), table.default)
            }
            Instr::LoopHeader { index } => format!("loop {index}"),
            Instr::Return { .. } => format!("return {a}"),
            Instr::Throw { .. } => format!("throw {a}"),
            Instr::Fail { failure } => format!("fail {}", failure.0),
            Instr::GetField { site, .. } => format!("{a}.#{}", field(site)),
            Instr::PutField { site, .. } => format!("{a}.#{} = {b}", field(site)),
            Instr::GetStatic { site, .. } => format!("static #{}", field(site)),
            Instr::PutStatic { site, .. } => format!("static #{} = {a}", field(site)),
            Instr::ArrayLength { .. } => format!("{a}.length"),
            Instr::ArrayLoad { scalar, .. } => format!("{} {a}[{b}]", scalar.name()),
            Instr::ArrayStore { scalar, .. } => format!("{} {a}[{b}] = {c}", scalar.name()),
            Instr::LoadValue { value, .. } => format!("{} {a}[{b}]", value.name),
            Instr::StoreValue { value, .. } => format!("{} {a}[{b}] = {c}", value.name),
            Instr::New { class, .. } => format!("new #{class}"),
            Instr::Initialize { class } => format!("initialize #{class}"),
            Instr::NewPrimitiveArray { scalar, .. } => format!("new {}[{a}]", scalar.name()),
            Instr::NewArray { element, .. } => format!("new #{element}[{a}]"),
            Instr::NewMultiArray { class, .. } => format!("new #{class} with lengths {a}"),
            Instr::CheckCast { class, .. } => format!("checkcast {a}, #{class}"),
            Instr::InstanceOf { class, .. } => format!("{a} instanceof #{class}"),
            Instr::MonitorEnter { .. } => format!("lock {a}"),
            Instr::MonitorExit { .. } => format!("unlock {a}"),
            Instr::DefaultValue { value, .. } => format!("default {}", value.name),
            Instr::Box { value, .. } => format!("box {} {a}", value.name),
            Instr::Unbox { value, on_null: OnNull::Throw, .. } => format!("unbox {} {a}", value.name),
            Instr::Unbox { value, on_null: OnNull::Default, .. } => format!("unbox {} {a} or default", value.name),
            Instr::Notice { event, .. } => format!("notice {event:?} of {a}"),
            Instr::FillBox { value, .. } => format!("fill {} {a} with {b}", value.name),
            Instr::Call { site, .. } => {
                let site = &self.calls[site.index()];
                format!("call {} #{} {a}", lowercase(site.invoke), site.method)
            }
        };
        if operands.writes.is_empty() { text } else { format!("{} = {text}", run(&operands.writes)) }
    }
}

impl fmt::Display for RegisterCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for pc in (0..self.instrs.len() as u32).map(Pc) {
            writeln!(f, "{:>4}: {}", pc.0, self.describe(pc))?;
        }
        for handler in &self.handlers {
            let caught = handler.catch.map_or("anything".to_owned(), |class| format!("#{class}"));
            writeln!(
                f,
                "      {}..{} catch {caught} in {} goto {}",
                handler.start, handler.end, handler.exception, handler.to
            )?;
        }
        Ok(())
    }
}
