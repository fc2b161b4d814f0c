//! Calls between the interpreter and machine code: native methods, and what the JIT has compiled.

use std::cell::Cell;

use super::control;
use crate::classfile::AccessFlags;
use crate::heap::Ref;
use crate::layout::{Kind, Location, Registers, Signature};
use crate::platform::calls::{self, CallRegisters};
use crate::runtime::{Body, FromSlot, JavaValue, Method, Result, Slots, Thread, monitor};

pub const ARGUMENT_REGISTERS: Registers = Registers { integers: calls::INTEGER_ARGUMENTS.len(), floats: calls::FLOATS };
pub const RESULT_REGISTERS: Registers = Registers { integers: calls::INTEGER_RESULTS.len(), floats: calls::FLOATS };

/// Runs the native method whose frame is on top, and pops that.
#[inline(never)]
pub(super) fn call_native(thread: &'static Thread, body: &'static Body, base: usize) -> Result<()> {
    // SAFETY: the one write is the result, once the frame is gone.
    let (method, slots) = (body.method, unsafe { &thread.stack.slots()[base..] });
    let arguments = &slots[..body.argument_kinds.len()];
    let result = method.native(thread).and_then(|native| {
        // SAFETY: these are the slots of the method's frame.
        let run = || unsafe { native.run(thread, arguments) };
        if !method.flags.contains(AccessFlags::SYNCHRONIZED) {
            return run();
        }
        // SAFETY: the first slot of an instance method is its receiver.
        let receiver = || unsafe { Ref::from_slot(arguments[0].get()) };
        let lock = thread.hold(if method.is_static() { method.class().mirror() } else { receiver() });
        monitor::synchronized(thread, lock.handle(), run)
    });
    thread.stack.pop();
    slots[0].set(result?);
    Ok(())
}

#[inline]
fn put(
    thread: &Thread,
    registers: &mut CallRegisters,
    locations: impl Iterator<Item = (Kind, Location)>,
    slots: &Slots,
) {
    for ((_, location), slot) in locations.zip(slots) {
        match location {
            Location::Integer(index) => registers.integers[index] = slot.get(),
            Location::Float(index) => registers.floats[index] = slot.get(),
            Location::Overflow(index) => thread.overflow()[index].set(slot.get()),
        }
    }
}

#[inline]
fn take(thread: &Thread, registers: &CallRegisters, locations: impl Iterator<Item = (Kind, Location)>, slots: &Slots) {
    for ((kind, location), slot) in locations.zip(slots) {
        slot.set(kind.slot(match location {
            Location::Integer(index) => registers.integers[index],
            Location::Float(index) => registers.floats[index],
            Location::Overflow(index) => thread.overflow()[index].get(),
        }));
    }
}

/// Calls a method's compiled code with the arguments at `base`, and leaves its result there.
#[inline(never)]
pub(super) fn call_compiled(thread: &'static Thread, body: &'static Body, entry: usize, base: usize) -> Result<()> {
    let mut registers = CallRegisters::default();
    let locations = ARGUMENT_REGISTERS.assign(body.argument_kinds.iter().copied());
    // SAFETY: the slots are only read.
    put(thread, &mut registers, locations, unsafe { &thread.stack.slots()[base..] });
    finish_in_compiled_code(thread, body, entry, base, registers)
}

/// Lets compiled code finish a method from one of its loops. It gets the address of the frame, which has been popped.
#[cold]
pub(super) fn take_over_loop(thread: &'static Thread, body: &'static Body, entry: usize, base: usize) -> Result<()> {
    let mut registers = CallRegisters::default();
    // SAFETY: the slots are only read.
    registers.integers[0] = unsafe { &thread.stack.slots()[base..] }.as_ptr() as u64;
    finish_in_compiled_code(thread, body, entry, base, registers)
}

#[inline(always)]
fn finish_in_compiled_code(
    thread: &'static Thread,
    body: &'static Body,
    entry: usize,
    base: usize,
    mut registers: CallRegisters,
) -> Result<()> {
    let (method_address, thread_address) =
        (std::ptr::from_ref(body.entrance) as usize, std::ptr::from_ref(thread) as usize);
    // SAFETY: the entry was compiled for this body, and the registers were filled for that entry.
    unsafe { calls::call_compiled(method_address, entry, thread_address, &mut registers) };
    thread.check_pending()?;
    // SAFETY: the caller expects this result there.
    let slots = unsafe { &thread.stack.slots()[base..] };
    take(thread, &registers, RESULT_REGISTERS.assign(body.result_kinds.iter().copied()), slots);
    Ok(())
}

/// The result that a method has left at `base`, as its compiled code would return it.
pub fn result_registers(thread: &Thread, body: &Body, base: usize) -> CallRegisters {
    let mut registers = CallRegisters::default();
    // SAFETY: the slots are only read.
    let slots = unsafe { &thread.stack.slots()[base..] };
    put(thread, &mut registers, RESULT_REGISTERS.assign(body.result_kinds.iter().copied()), slots);
    registers
}

/// Interprets a method that compiled code has called, and replaces its arguments with its result.
///
/// # Safety
/// The registers and the overflow area must hold the arguments of a call with that signature.
#[inline]
pub unsafe fn enter_from_compiled(
    thread: &'static Thread,
    method: &'static Method,
    registers: &mut CallRegisters,
    signature: impl FnOnce() -> &'static Signature,
) -> Result<()> {
    let body = match method.translated() {
        Some(body) => body,
        // SAFETY: the caller's promise.
        None => unsafe { translate_for_compiled(thread, method, registers, signature()) }?,
    };
    let base = thread.stack.free_slot();
    // SAFETY: these slots are free.
    let slots = unsafe { &thread.stack.slots()[base..] };
    take(thread, registers, ARGUMENT_REGISTERS.assign(body.argument_kinds.iter().copied()), slots);
    thread.check_stack()?;
    control::enter_and_finish(thread, body, base)?;
    put(thread, registers, RESULT_REGISTERS.assign(body.result_kinds.iter().copied()), slots);
    Ok(())
}

/// Translation may run Java code, which would overwrite the overflow area and might move the arguments.
///
/// # Safety
/// As for [`enter_from_compiled`].
#[cold]
#[inline(never)]
unsafe fn translate_for_compiled(
    thread: &'static Thread,
    method: &'static Method,
    registers: &mut CallRegisters,
    signature: &Signature,
) -> Result<&'static Body> {
    let locations = || ARGUMENT_REGISTERS.assign(signature.argument_kinds());
    let arguments = vec![Cell::new(0); signature.argument_width()];
    take(thread, registers, locations(), &arguments);
    let mut held = Vec::new();
    for (kind, argument) in signature.argument_kinds().zip(&arguments) {
        // SAFETY: the caller's promise.
        held.push(unsafe { JavaValue::from_slot(thread, kind, argument.get()) });
    }
    let body = method.body(thread)?;
    put(thread, registers, locations(), &arguments);
    Ok(body)
}
