//! Running one instruction for compiled code, which leaves its rare cases to the interpreter.

use std::cell::Cell;

use smallvec::SmallVec;

use super::registers::Registers;
use super::{control, data};
use crate::code::{Instr, Pc, RegisterCode};
use crate::heap::Local;
use crate::layout::{Form, Kind};
use crate::runtime::{Body, FromSlot, Result, Slots, Thread};

/// `operands` holds the slots that the instruction reads, in order, and then its results. Of a call, only the choice of
/// the method is made.
///
/// # Safety
/// The operands must have the kinds that the code gives them, and no safepoint may have passed since they were roots.
pub unsafe fn step_alone(thread: &'static Thread, body: &'static Body, pc: Pc, operands: &Slots) -> Result<()> {
    let frame: SmallVec<[Cell<u64>; 32]> = smallvec::smallvec![Cell::new(0); body.code.frame_size.into()];
    let slots = body.code.operands(pc);
    for (slot, operand) in slots.reads.into_iter().flatten().zip(operands) {
        frame[slot].set(operand.get());
    }
    // This frame is not on the thread's stack, so its references need holding. Those that are no operands are null.
    let references = body.references().before(pc).iter();
    // SAFETY: the caller's promise.
    let objects = references.filter_map(|slot| unsafe { Option::from_slot(frame[slot].get()) });
    let _held: SmallVec<[Local; 4]> = objects.map(|object| thread.hold(object)).collect();
    // SAFETY: the frame has the code's size, and its references are held.
    let regs = unsafe { Registers::new(frame.as_ptr()) };
    match body.code.instrs[pc.index()] {
        Instr::Call { args, site } => {
            operands[0].set(std::ptr::from_ref(control::select(thread, body, site, regs, args)?) as u64);
        }
        instr => {
            data::step(thread, body, pc, instr, regs)?;
            for (slot, operand) in slots.writes.zip(operands) {
                operand.set(frame[slot].get());
            }
        }
    }
    Ok(())
}

/// The kinds of the results of [`step_alone`], for an instruction that needs linking or the runtime.
pub fn step_results(code: &RegisterCode, pc: Pc) -> Vec<Kind> {
    match code.instrs[pc.index()] {
        Instr::LoadConstant { kind, .. } => vec![kind],
        Instr::GetField { site, .. } | Instr::GetStatic { site, .. } => {
            code.fields[site.index()].form.kinds().collect()
        }
        Instr::Unbox { value, .. } => Form::Flat(value).kinds().collect(),
        Instr::InstanceOf { .. } => vec![Kind::Int],
        Instr::Call { .. } => vec![Kind::Long],
        _ => code.operands(pc).writes.map(|_| Kind::Ref).collect(),
    }
}
