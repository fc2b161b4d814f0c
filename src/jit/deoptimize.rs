//! The way back to the interpreter.
//!
//! Compiled code leaves its live values in the thread and calls here. We make the objects that it had removed, push an
//! interpreter frame for each inlined method, and run them to their end; the compiled frame then only returns the result.

use std::sync::atomic::Ordering;

use super::compiled::{Compiled, ExitPoint, Source};
use super::helpers::{Caller, copy_overflow};
use super::jit;
use crate::heap::Local;
use crate::interpreter;
use crate::layout::Kind;
use crate::runtime::{JavaValue, Observed, Result, Slot, Slots, Thread, journal, monitor, store_scalar, vm};

pub fn address() -> usize {
    deoptimize as *const () as usize
}

extern "C" fn deoptimize(caller: Caller, exit: usize) {
    let compiled = caller.code();
    let point = &compiled.exits[exit];
    let (innermost, _) = point.frames.0[0];
    innermost.body.profiles[innermost.pc.index()].observe(point.blame);
    vm().deoptimizations.fetch_add(1, Ordering::Relaxed);
    // A loop that kept its code would enter it again above this frame, and so on until the stack is full.
    if point.blame != Observed::STRESS || compiled.request.at_loop.is_some() {
        jit().discard(compiled, Some(point));
    }

    caller.enter(|thread| {
        thread.forget_fault();
        let (floor, base) = (thread.stack.depth(), thread.stack.free_slot());
        let state = rebuild(thread, point, &copy_overflow(thread, point.words), base);
        if let Some(journal) = journal::current() {
            let blame = if state.is_ok() { point.blame } else { Observed::THROW };
            journal.note_deoptimization(thread, compiled.request.body.method, blame);
        }
        interpreter::resume(thread, floor, state)?;
        return_result(thread, compiled, base);
        Ok(())
    });
}

/// Fails with the exception that the innermost frame is to throw first.
fn rebuild(thread: &'static Thread, point: &ExitPoint, words: &Slots, base: usize) -> Result<()> {
    let in_objects = point.objects.iter().flat_map(|object| &object.fields).map(|field| field.1);
    let sources = point.slots.iter().map(|slot| slot.1).chain(in_objects);
    let _held = Vec::from_iter(sources.filter_map(|source| match source {
        // SAFETY: compiled code has just stored a reference there.
        Source::Word(index, Kind::Ref) => {
            Some(unsafe { JavaValue::from_slot(thread, Kind::Ref, words[index as usize].get()) })
        }
        _ => None,
    }));
    let mut exception = thread.check_pending().err().map(|thrown| thread.catch(thrown));
    let mut allocate = |object: &super::compiled::ObjectRecipe| {
        let made = thread.mutator().with_reserve(|| match object.length {
            Some(length) => thread.new_array(object.class, length),
            None => thread.allocate(object.class),
        });
        made.map_err(|thrown| exception = Some(thread.catch(thrown))).ok()
    };
    let objects: Vec<Option<Local>> = point.objects.iter().map(&mut allocate).collect();
    let read = |source: Source| match source {
        Source::Word(index, kind) => kind.slot(words[index as usize].get()),
        Source::Constant(bits) => bits,
        Source::Object(index) => objects[index as usize].as_ref().slot(),
    };
    for (recipe, object) in
        point.objects.iter().zip(&objects).filter_map(|(recipe, object)| Some((recipe, object.as_ref()?)))
    {
        for &(leaf, source) in &recipe.fields {
            // SAFETY: compiled code would have made this very store to an object of this class, which is kept in place.
            unsafe { store_scalar(object.address() + leaf.offset as usize, leaf.scalar, read(source)) };
        }
        (0..recipe.locks).for_each(|_| monitor::enter(thread, object.handle()));
    }

    // SAFETY: the exit describes these frames, and all of their live slots.
    unsafe {
        for &(frame, offset) in point.frames.0.iter().rev() {
            thread.stack.push(frame.body, base + offset as usize, frame.pc);
        }
        point.slots.iter().for_each(|&(slot, source)| thread.stack.slots()[base + slot as usize].set(read(source)));
    }
    exception.map_or(Ok(()), |exception| Err(thread.throw_object(Some(*exception))))
}

fn return_result(thread: &Thread, compiled: &Compiled, base: usize) {
    // SAFETY: the slots are only read.
    let result = &unsafe { thread.stack.slots() }[base..][..compiled.request.body.signature.result_width()];
    thread.overflow().iter().zip(result).for_each(|(word, slot)| word.set(slot.get()));
}
