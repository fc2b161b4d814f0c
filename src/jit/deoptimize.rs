//! The way back to the interpreter.
//!
//! Compiled code calls the service stub with its values where they are. We make the objects that it had removed, push an
//! interpreter frame for each inlined method, and run them to their end. The stub then returns for the compiled frame.

use std::sync::atomic::Ordering;

use super::helpers::Caller;
use super::site::{ExitPoint, ObjectRecipe, Source};
use super::stack::{self, CompiledFrame};
use super::{Flaw, jit};
use crate::heap::{Local, Ref};
use crate::interpreter;
use crate::layout::Kind;
use crate::runtime::{FromSlot, Observed, Result, Slot, Thread, journal, monitor, store_scalar, vm};

pub fn deoptimize(caller: Caller, frame: CompiledFrame, point: &ExitPoint) {
    let (request, innermost) = (frame.code.request, point.frames.innermost());
    innermost.body.profiles[innermost.pc.index()].observe(point.blame);
    vm().deoptimizations.fetch_add(1, Ordering::Relaxed);
    // A loop that kept its code would enter it again above this frame, and so on until the stack is full.
    if point.blame != Observed::STRESS || request.at_loop.is_some() {
        jit().discard(frame.code, Flaw::TooBold(point));
    }

    let (thread, stub) = (caller.thread(), caller.stub());
    let outcome = thread.stack.above_compiled(stub, || {
        thread.forget_fault();
        let (floor, base) = (thread.stack.depth(), thread.stack.free_slot());
        let state = rebuild(thread, frame, point, base);
        if let Some(journal) = journal::current() {
            let blame = if state.is_ok() { point.blame } else { Observed::THROW };
            journal.note_deoptimization(thread, request.body.method, blame);
        }
        interpreter::resume(thread, floor, state)?;
        Ok(interpreter::result_registers(thread, request.body, base))
    });
    // SAFETY: the stub returns next, with what the method's caller expects of it.
    unsafe {
        match outcome {
            Result::Ok(registers) => {
                stub.set_results(&registers);
                stub.return_through(frame.own_return());
            }
            Err(_pending) => stack::unwind(stub, frame.own_return()),
        }
    }
}

/// Fails with the exception that the innermost frame is to throw first.
fn rebuild(thread: &'static Thread, frame: CompiledFrame, point: &ExitPoint, base: usize) -> Result<()> {
    let _held = hold_references(thread, frame, point);
    let mut exception = thread.check_pending().err().map(|thrown| thread.catch(thrown));
    let mut objects = Vec::new();
    for recipe in &point.objects {
        objects.push(allocate(thread, recipe).map_err(|thrown| exception = Some(thread.catch(thrown))).ok());
    }

    let values = Values { frame, objects: &objects };
    for (recipe, object) in point.objects.iter().zip(&objects) {
        let Some(object) = object else { continue };
        for (leaf, source) in &recipe.fields {
            // SAFETY: compiled code would have made this very store to an object of this class, which is kept in place.
            unsafe { store_scalar(object.address() + leaf.offset as usize, leaf.scalar, values.slot(source)) };
        }
        for _ in 0..recipe.locks {
            monitor::enter(thread, object.handle());
        }
    }

    // SAFETY: the exit describes these frames, and all of their live slots.
    unsafe {
        for activation in point.frames.0.iter().rev() {
            thread.stack.push(activation.frame.body, base + activation.base as usize, activation.frame.pc);
        }
        for (slot, source) in &point.slots {
            thread.stack.slots()[base + *slot as usize].set(values.slot(source));
        }
    }
    exception.map_or(Ok(()), |exception| Err(thread.throw_object(Some(*exception))))
}

/// An exit has no roots of its own, or they would outlast the interpreter's use of them.
fn hold_references(thread: &'static Thread, frame: CompiledFrame, point: &ExitPoint) -> Vec<Local> {
    let in_slots = point.slots.iter().map(|(_, source)| source);
    let in_objects = point.objects.iter().flat_map(|object| &object.fields).map(|(_, source)| source);
    let mut held = Vec::new();
    for source in in_slots.chain(in_objects) {
        if let Source::Operand { index, kind: Kind::Ref, .. } = *source {
            // SAFETY: the operand is a reference, and there has been no safepoint since the code last held it.
            let object = unsafe { Option::<Ref>::from_slot(frame.operand(index.into(), Kind::Ref)) };
            held.extend(object.map(|object| thread.hold(object)));
        }
    }
    held
}

fn allocate(thread: &'static Thread, recipe: &ObjectRecipe) -> Result<Local> {
    thread.mutator().with_reserve(|| match recipe.length {
        Some(length) => thread.new_array(recipe.class, length),
        None => thread.allocate(recipe.class),
    })
}

/// All that an exit's sources can refer to.
struct Values<'a> {
    frame: CompiledFrame<'a>,
    objects: &'a [Option<Local>],
}

impl Values<'_> {
    fn slot(&self, source: &Source) -> u64 {
        match *source {
            Source::Object(index) => self.objects[index as usize].as_ref().slot(),
            Source::Constant(bits) => bits,
            Source::Operand { index, kind, byte } => {
                self.frame.read(self.frame.site.operands[usize::from(index)], kind, byte.into())
            }
            Source::Unary(op, kind, ref operand) => op.apply(kind, self.slot(operand)),
            Source::Binary(op, kind, ref operands) => {
                let [a, b] = operands.each_ref().map(|operand| self.slot(operand));
                op.apply(kind, a, b).expect("no division is left to us")
            }
        }
    }
}
