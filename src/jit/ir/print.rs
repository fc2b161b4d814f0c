//! A graph as text.

use std::fmt;

use super::{Access, Area, Cfg, Exit, Graph, Op, Question, StateId, Value};
use crate::layout::Kind;

impl Graph {
    fn name(&self, value: Value) -> String {
        match (self.bits(value), self[value].kind) {
            (None, _) => value.to_string(),
            (Some(0), Kind::Ref) => "null".to_owned(),
            (Some(address), Kind::Ref) => format!("@{address:x}"),
            (Some(bits), Kind::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Some(bits), Kind::Double) => format!("{:?}", f64::from_bits(bits)),
            (Some(bits), _) => (bits as i64).to_string(),
        }
    }

    fn names(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.name(value)).collect::<Vec<_>>().join(", ")
    }

    fn describe_state(&self, state: StateId) -> String {
        let variables: Vec<Value> = self[state].values().filter(|&value| self.bits(value).is_none()).collect();
        format!("{state} [{}]", self.names(&variables))
    }

    fn write_node(&self, f: &mut fmt::Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self[value];
        let lanes = if node.is_vector { "s" } else { "" };
        let mut line = format!("{value}: {:?}{lanes} = {} {}", node.kind, node.op, self.names(&node.args));
        if let Some(state) = node.state {
            line += &format!(" else {}", self.describe_state(state));
        }
        let position = self[node.position];
        writeln!(f, "    {line:<72} ; {}.{} {}", position.body.class(), position.body.method.name, position.pc.0)
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for block in Cfg::of(self).order {
            let data = &self[block];
            writeln!(f, "{block}: from {:?}{}", data.predecessors, if data.is_cold { " cold" } else { "" })?;
            for &value in data.phis.iter().chain(&data.nodes) {
                self.write_node(f, value)?;
            }
            match &data.exit {
                Exit::Open => writeln!(f, "    open"),
                Exit::Jump(to) => writeln!(f, "    jump {to}"),
                Exit::Branch { condition, yes, no, chance } => {
                    writeln!(f, "    if {} then {yes} else {no} ({:.0}%)", self.name(*condition), chance * 100.0)
                }
                Exit::Switch { key, targets, .. } => writeln!(f, "    switch {} {targets:?}", self.name(*key)),
                Exit::Return(values) => writeln!(f, "    return {}", self.names(values)),
                Exit::Unwind => writeln!(f, "    unwind"),
                Exit::Deoptimize(state) => writeln!(f, "    deoptimize {}", self.describe_state(*state)),
            }?;
        }
        Ok(())
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let area = match self.area {
            Area::Immutable => "immutable",
            Area::Field { .. } => "field",
            Area::Leaves { .. } => "leaves",
            Area::Elements(_) | Area::ValueElements { .. } => "element",
            Area::Any => "volatile",
        };
        write!(f, "{area} {}+{}", self.scalar.name(), self.offset)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Op::Unary(op) => write!(f, "{op:?}"),
            Op::Binary(op) => write!(f, "{op:?}"),
            Op::Compare(test) => write!(f, "{test:?}"),
            Op::Load(access) => write!(f, "Load {access}"),
            Op::Store(access) => write!(f, "Store {access}"),
            Op::Lookup(Question::IsSubtypeOf(class)) => write!(f, "IsSubtypeOf {class}"),
            Op::Lookup(Question::Implementation(method)) => write!(f, "Implementation {method}"),
            Op::Guard { expected } => f.write_str(if *expected { "Guard" } else { "Guard not" }),
            Op::Call { .. } => f.write_str("Call"),
            Op::Step { .. } => f.write_str("Step"),
            Op::Helper(helper) => write!(f, "Helper {}", helper.name),
            other => write!(f, "{other:?}"),
        }
    }
}
