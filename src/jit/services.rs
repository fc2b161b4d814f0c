//! The slow paths of compiled code. Each is one call of the same stub, and its site says what is wanted.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::deoptimize::deoptimize;
use super::helpers::{self, Caller};
use super::ir::Question;
use super::site::Service;
use super::stack::CompiledFrame;
use super::{Flaw, jit, stress};
use crate::heap::Ref;
use crate::interpreter;
use crate::layout::Kind;
use crate::platform::calls::{CallRegisters, ReturnSlot};
use crate::runtime::{Callee, Class, FromSlot, JavaFrame, Method, Result, Slot, Thread, monitor};

/// After this many, code that was compiled before its instructions had run is compiled again.
const MAX_UNLINKED_STEPS: u32 = 500;

/// Runs a method that compiled code has called, and that has no code of its own.
///
/// # Safety
/// Only the stub that stands in for such code may call this.
pub unsafe fn interpret(method: usize, registers: &mut CallRegisters, stub: ReturnSlot) {
    // SAFETY: compiled code passes the callee first, and the stub returns after we do.
    let (method, caller) = unsafe { (&*(method as *const Method), Caller::of(stub)) };
    // SAFETY: as above.
    let signature = || match unsafe { CompiledFrame::calling(stub) }.map(|frame| frame.site.service) {
        Some(Service::Call(signature)) => signature,
        _ => unreachable!("only the call of a method comes here"),
    };
    // SAFETY: the registers hold the arguments of a call with that signature.
    caller.run(|thread| unsafe { interpreter::enter_from_compiled(thread, method, registers, signature) });
}

/// # Safety
/// Only the service stub may call this.
pub unsafe fn serve(stub: ReturnSlot) {
    // SAFETY: the stub returns after we do.
    let (caller, frame) = unsafe { (Caller::of(stub), CompiledFrame::calling(stub)) };
    let frame = frame.expect("only compiled code calls the stubs");
    // SAFETY: it is used for the services whose operand is an object, before any safepoint.
    let object = || unsafe { Ref::from_slot(frame.operand(0, Kind::Ref)) };
    match frame.site.service {
        Service::Call(_) | Service::Helper => unreachable!("these have stubs of their own"),
        Service::Poll => caller.run(|thread| {
            thread.mutator().poll();
            stress::at_safepoint(thread);
            Ok(())
        }),
        Service::Enter => caller.run(|thread| {
            thread.mutator().poll();
            thread.check_stack()
        }),
        Service::Allocate { class, length } => caller.run(|thread| allocate(thread, frame, class, length)),
        Service::Lock => caller.run(|thread| {
            monitor::enter(thread, thread.hold(object()).handle());
            Ok(())
        }),
        Service::Unlock => caller.run(|thread| monitor::exit(thread, object())),
        Service::LookUp(question) => look_up(frame, question),
        Service::Step { awaits_link } => caller.run(|thread| step(thread, frame, awaits_link)),
        Service::Deoptimize(exit) => deoptimize(caller, frame, &frame.code.exits[exit as usize]),
    }
}

fn allocate(thread: &'static Thread, frame: CompiledFrame, class: &'static Class, length: Option<i32>) -> Result<()> {
    let object = if class.is_array() {
        thread.new_array(class, length.unwrap_or_else(|| frame.operand(1, Kind::Int) as i32))?
    } else {
        thread.allocate(class)?
    };
    // SAFETY: it is the object that was asked for, and no safepoint comes before the code has it.
    unsafe { frame.answer(object.slot()) };
    Ok(())
}

fn look_up(frame: CompiledFrame, question: Question) {
    let class = helpers::class(frame.operand(1, Kind::Int) as u32);
    let answer = match question {
        Question::IsSubtypeOf(other) => class.is_remote_subtype_of(other).slot(),
        Question::Implementation(declared) => {
            Callee::Interface(declared).select_for(class).map_or(0, |method| std::ptr::from_ref(method) as u64)
        }
    };
    // SAFETY: the class's cache would have given the same.
    unsafe { frame.answer(answer) };
}

fn step(thread: &'static Thread, frame: CompiledFrame, awaits_link: bool) -> Result<()> {
    if awaits_link && frame.code.unlinked_steps.fetch_add(1, Ordering::Relaxed) == MAX_UNLINKED_STEPS {
        jit().discard(frame.code, Flaw::TooCautious);
    }
    let JavaFrame { body, pc } = frame.site.frames.innermost();
    let (reads, writes) = (frame.site.operands.len(), body.code.operands(pc).writes.len());
    let mut slots: SmallVec<[Cell<u64>; 16]> =
        (0..reads).map(|index| frame.operand(index, Kind::Long).into()).collect();
    // A call has one result, the method that it selects.
    slots.resize(reads.max(writes).max(1), Cell::new(0));
    // SAFETY: these are the instruction's operands.
    unsafe { interpreter::step_alone(thread, body, pc, &slots) }?;
    for (word, result) in thread.overflow().iter().zip(&slots) {
        word.set(result.get());
    }
    Ok(())
}
