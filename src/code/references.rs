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
        let (code, instr) = (self.code, self.code.instrs[pc.index()]);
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
            write(references, slots, code.fields[usize::from(site)].form.kinds());
        }
        Instr::LoadValue { value, .. } | Instr::DefaultValue { value, .. } | Instr::Unbox { value, .. } => {
            write(references, slots, Form::Flat(value).kinds());
        }
        Instr::Call { site, .. } => write(references, slots, code.calls[usize::from(site)].signature.result_kinds()),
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
