//! The kinds that each operation takes and gives. The back end trusts them, and picks registers by them.

use super::{Access, Atomic, Exit, Graph, Node, Op, Position, Value};
use crate::interpreter::step_results;
use crate::layout::{Kind, Scalar};

impl Graph {
    /// Whether a node's arguments and result are what its operation calls for.
    pub(super) fn is_well_typed(&self, value: Value) -> bool {
        use Kind::{Int, Long, Ref};

        let node = &self[value];
        let kinds = self.kinds_of(&node.args);
        match (node.op, &kinds[..]) {
            (Op::Const(_) | Op::Phi | Op::Alias, _) => false,
            (Op::Parameter(_), []) => true,
            (Op::Thread, []) => node.kind == Long,

            (Op::Unary(op), &[operand]) => node.kind == op.result(operand),
            (Op::Binary(op) | Op::InHalves(op), &[a, b]) => {
                node.kind == op.result(a) && b == if op.is_shift() { Int } else { a }
            }
            (Op::Compare(_), &[a, b]) => a == b && (node.is_vector || node.kind == Int),
            (Op::Select, &[condition, yes, no]) => !condition.is_floating() && yes == node.kind && no == node.kind,
            (Op::Scale(_), [Int]) => node.kind == Long,
            (Op::Pack, [_, ..]) | (Op::Lane(_) | Op::Shuffle(_), [_]) => kinds.iter().all(|&lane| lane == node.kind),

            (Op::Load(access), address) => fits_memory(access, address, node.kind),
            (Op::Store(access), [address @ .., stored]) => fits_memory(access, address, *stored),
            (Op::Atomic(atomic, scalar), [Ref, Long, operands @ ..]) => {
                let count = if atomic == Atomic::CompareAndExchange { 2 } else { 1 };
                node.kind == scalar.kind() && operands == &[node.kind; 2][..count]
            }
            (Op::Lookup(_), [Int]) => node.kind == Long,

            (Op::New(class), []) => node.kind == Ref && !class.is_array(),
            (Op::NewArray(class), [Int]) => node.kind == Ref && class.is_array(),
            (Op::MonitorEnter | Op::MonitorExit | Op::KeepAlive, [Ref]) => true,
            (Op::Fence { .. } | Op::Poll | Op::Enter | Op::StillValid, []) => true,
            (Op::Guard { .. }, [Int]) | (Op::LoopEntry, []) => node.state.is_some(),

            (Op::Call { signature, .. }, [Long, arguments @ ..]) => {
                signature.0.argument_kinds().eq(arguments.iter().copied())
            }
            (Op::Step { .. }, operands) => {
                let at = self[node.position];
                at.body.code.operands(at.pc).reads.into_iter().flatten().count() == operands.len()
            }
            (Op::Result(slot), [_]) => self.result_kind(&self[node.args[0]], slot.into()) == Some(node.kind),
            (Op::Helper(helper), arguments) => {
                arguments == helper.parameters && helper.result.is_none_or(|result| result == node.kind)
            }
            _ => false,
        }
    }

    pub(super) fn is_well_typed_exit(&self, exit: &Exit) -> bool {
        let kinds = self.kinds_of(exit.args());
        match exit {
            Exit::Return(_) => self[Position::ROOT].body.signature.result_kinds().eq(kinds),
            _ => kinds.iter().all(|&kind| kind == Kind::Int),
        }
    }

    fn kinds_of(&self, values: &[Value]) -> Vec<Kind> {
        values.iter().map(|&value| self[value].kind).collect()
    }

    fn result_kind(&self, call: &Node, slot: usize) -> Option<Kind> {
        let at = self[call.position];
        match call.op {
            Op::Call { signature, .. } => signature.0.result_kinds().nth(slot),
            Op::Step { .. } => step_results(&at.body.code, at.pc).get(slot).copied(),
            _ => None,
        }
    }
}

/// An address is an object, or a record of the VM's, and perhaps an offset.
fn fits_memory(access: Access, address: &[Kind], moved: Kind) -> bool {
    match address {
        // The VM's records hold references as whole addresses.
        [Kind::Long] if access.scalar == Scalar::Long => matches!(moved, Kind::Long | Kind::Ref),
        [Kind::Long | Kind::Ref] | [Kind::Ref, Kind::Long] => moved == access.scalar.kind(),
        _ => false,
    }
}
