//! Which slots hold references that will be read again: the roots of an interpreted frame.
//!
//! Instructions say what kind they write, except for moves, which pass on that of their source. So a forward flow finds
//! the slots that hold a reference on every path to an instruction. Verified code never reads a slot on whose kind the
//! paths disagree, and what the code will not read is no root.

use std::ops::Range;

use super::{Instr, Liveness, Pc, RegisterCode, SlotSet};
use crate::layout::{Form, Kind, Scalar};

/// The live references before each instruction.
#[derive(Debug)]
pub struct References(Box<[SlotSet]>);

impl References {
    /// Code without instructions is that of a native method, which has its arguments for as long as it runs.
    pub fn of(code: &RegisterCode, arguments: &[Kind], liveness: &Liveness) -> References {
        let mut at_entry = SlotSet::empty(code.frame_size);
        write(&mut at_entry, 0..arguments.len(), arguments.iter().copied());
        if code.instrs.is_empty() {
            return References(Box::new([at_entry]));
        }

        let mut flow = Flow { code, states: vec![None; code.instrs.len()], pending: Vec::new() };
        flow.arrive(Pc(0), &at_entry);
        while let Some(pc) = flow.pending.pop() {
            flow.leave(pc);
        }
        let live = flow.states.into_iter().zip(0..).map(|(state, pc)| {
            let mut references = state.unwrap_or_else(|| SlotSet::empty(code.frame_size));
            references.keep_only(liveness.before(Pc(pc)));
            references
        });
        References(live.collect())
    }

    /// They include the instruction's own operands.
    pub fn before(&self, pc: Pc) -> &SlotSet {
        &self.0[pc.index()]
    }
}

struct Flow<'a> {
    code: &'a RegisterCode,
    /// For each instruction that has been reached, the slots that hold a reference on every path so far.
    states: Vec<Option<SlotSet>>,
    /// The instructions whose state has changed.
    pending: Vec<Pc>,
}

impl Flow<'_> {
    fn arrive(&mut self, pc: Pc, references: &SlotSet) {
        let mut met = references.clone();
        let state = &mut self.states[pc.index()];
        if let Some(known) = state {
            met.keep_only(known);
        }
        if state.as_ref() != Some(&met) {
            *state = Some(met);
            self.pending.push(pc);
        }
    }

    fn leave(&mut self, pc: Pc) {
        let code = self.code;
        let instr = self.code.instrs[pc.index()];
        let mut references = self.states[pc.index()].clone().expect("a pending instruction has been reached");
        if let Instr::Call { args, .. } = instr {
            references.remove(args.index()..code.frame_size.into());
        }
        if instr.can_throw() {
            for (_, handler) in code.handlers_at(pc) {
                let mut caught = references.clone();
                caught.insert(handler.exception.index()..handler.exception.index() + 1);
                self.arrive(handler.to, &caught);
            }
        }
        write_result(code, pc, &mut references);
        for next in code.successors(pc) {
            self.arrive(next, &references);
        }
    }
}

fn write_result(code: &RegisterCode, pc: Pc, references: &mut SlotSet) {
    let slots = code.operands(pc).writes;
    match code.instrs[pc.index()] {
        Instr::Move { src, .. } | Instr::MoveRun { src, .. } => {
            let sources = references.clone();
            references.remove(slots.clone());
            for (target, _) in slots.zip(src.index()..).filter(|&(_, source)| sources.contains(source)) {
                references.insert(target..target + 1);
            }
        }
        Instr::Const { kind, .. } | Instr::LoadConstant { kind, .. } => write(references, slots, [kind]),
        Instr::GetField { site, .. } | Instr::GetStatic { site, .. } => {
            write(references, slots, code.fields[site.index()].form.kinds());
        }
        Instr::LoadValue { value, .. } | Instr::DefaultValue { value, .. } | Instr::Unbox { value, .. } => {
            write(references, slots, Form::Flat(value).kinds());
        }
        Instr::Call { site, .. } => write(references, slots, code.calls[site.index()].signature.result_kinds()),
        Instr::ArrayLoad { scalar: Scalar::Ref, .. }
        | Instr::New { .. }
        | Instr::NewPrimitiveArray { .. }
        | Instr::NewArray { .. }
        | Instr::NewMultiArray { .. }
        | Instr::Box { .. } => references.insert(slots),
        Instr::ArrayLoad { .. }
        | Instr::Unary { .. }
        | Instr::Binary { .. }
        | Instr::Increment { .. }
        | Instr::ArrayLength { .. }
        | Instr::InstanceOf { .. } => references.remove(slots),
        instr => assert!(slots.is_empty(), "the kind that {instr:?} writes is not known"),
    }
}

fn write(references: &mut SlotSet, slots: Range<usize>, kinds: impl IntoIterator<Item = Kind>) {
    references.remove(slots.clone());
    for (slot, _) in slots.zip(kinds).filter(|&(_, kind)| kind == Kind::Ref) {
        references.insert(slot..slot + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classfile::FlatMarks;
    use crate::code::{CallSite, CallSiteId, Condition, Handler, Invoke, Reg};
    use crate::layout::Signature;

    /// The live references before each instruction.
    fn references(code: RegisterCode, arguments: &[Kind]) -> Vec<Vec<usize>> {
        let code = RegisterCode { frame_size: 4, ..code };
        let references = References::of(&code, arguments, &Liveness::of(&code));
        references.0.iter().map(|slots| slots.iter().collect()).collect()
    }

    #[test]
    fn a_native_method_has_its_arguments() {
        assert_eq!(references(RegisterCode::default(), &[Kind::Ref, Kind::Long, Kind::Ref]), [[0, 2]]);
    }

    #[test]
    fn overlapping_moves_pass_on_kinds_and_a_dead_slot_is_no_root() {
        let instrs = vec![
            Instr::MoveRun { dst: Reg(1), src: Reg(0), count: 3 },
            Instr::Const { dst: Reg(1), kind: Kind::Long, bits: 8 },
            Instr::Return { src: Reg(1), count: 3 },
        ];
        let found = references(RegisterCode { instrs, ..RegisterCode::default() }, &[Kind::Ref, Kind::Long, Kind::Ref]);
        assert_eq!(found, [vec![0, 2], vec![3], vec![3]]);
    }

    #[test]
    fn a_slot_may_hold_a_number_on_one_path_and_a_reference_on_another() {
        let instrs = vec![
            Instr::BranchConst { when: Condition::Equal, a: Reg(0), b: 0, to: Pc(3) },
            Instr::New { dst: Reg(0), class: 1 },
            Instr::Throw { src: Reg(0) },
            Instr::Return { src: Reg(0), count: 1 },
        ];
        let found = references(RegisterCode { instrs, ..RegisterCode::default() }, &[Kind::Int]);
        assert_eq!(found, [vec![], vec![], vec![0], vec![]]);
    }

    #[test]
    fn a_handler_keeps_what_it_reads_alive_through_the_call() {
        let signature =
            Signature { parameters: [Form::REF].into_iter().collect(), result: Some(Form::Scalar(Scalar::Long)) };
        let code = RegisterCode {
            instrs: vec![
                Instr::Call { args: Reg(1), site: CallSiteId(0) },
                Instr::Return { src: Reg(1), count: 1 },
                Instr::Return { src: Reg(0), count: 2 },
            ],
            calls: vec![CallSite { invoke: Invoke::Static, method: 1, marks: FlatMarks::default(), signature }],
            handlers: vec![Handler { start: Pc(0), end: Pc(1), to: Pc(2), catch: None, exception: Reg(1) }],
            ..RegisterCode::default()
        };
        assert_eq!(references(code, &[Kind::Ref, Kind::Ref]), [vec![0, 1], vec![], vec![0, 1]]);
    }
}
