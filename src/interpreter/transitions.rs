//! Calls between the interpreter and machine code: native methods, and what the JIT has compiled.

use std::cell::Cell;

use super::control;
use crate::classfile::AccessFlags;
use crate::layout::{Kind, Location, Registers};
use crate::platform::calls::{self, CallRegisters, FramePointer};
use crate::platform::stack;
use crate::runtime::{Body, Method, Result, Slot, Slots, Thread, monitor};

pub const ARGUMENT_REGISTERS: Registers = Registers { integers: calls::INTEGER_ARGUMENTS, floats: calls::FLOATS };
pub const RESULT_REGISTERS: Registers = Registers { integers: calls::INTEGER_RESULTS, floats: calls::FLOATS };

/// Runs the native method whose frame is on top, and pops that.
#[inline(never)]
pub(super) fn call_native(thread: &'static Thread, body: &'static Body, base: usize) -> Result<()> {
    let (method, slots, kept) = (body.method, &thread.stack.slots()[base..], thread.kept_count());
    let arguments = &slots[..body.argument_kinds.len()];
    let result = method.native(thread).and_then(|native| {
        if !method.flags.contains(AccessFlags::SYNCHRONIZED) {
            return native(thread, arguments);
        }
        let lock = if method.is_static() { method.class().mirror() } else { Slot::from_slot(arguments[0].get()) };
        monitor::synchronized(thread, lock, || native(thread, arguments))
    });
    thread.release_kept(kept);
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
    locations.zip(slots).for_each(|((_, location), slot)| match location {
        Location::Integer(index) => registers.integers[index] = slot.get(),
        Location::Float(index) => registers.floats[index] = slot.get(),
        Location::Overflow(index) => thread.overflow()[index].set(slot.get()),
    });
}

#[inline]
fn take(thread: &Thread, registers: &CallRegisters, locations: impl Iterator<Item = (Kind, Location)>, slots: &Slots) {
    locations.zip(slots).for_each(|((kind, location), slot)| {
        slot.set(kind.slot(match location {
            Location::Integer(index) => registers.integers[index],
            Location::Float(index) => registers.floats[index],
            Location::Overflow(index) => thread.overflow()[index].get(),
        }));
    });
}

/// Calls a method's compiled code with the arguments at `base`, and leaves its result there.
#[inline(never)]
pub(super) fn call_compiled(thread: &'static Thread, body: &'static Body, entry: usize, base: usize) -> Result<()> {
    let mut registers = CallRegisters::default();
    let locations = ARGUMENT_REGISTERS.assign(body.argument_kinds.iter().copied());
    put(thread, &mut registers, locations, &thread.stack.slots()[base..]);
    finish_in_compiled_code(thread, body, entry, base, registers)
}

/// Lets compiled code finish a method from one of its loops. It gets the address of the frame, which has been popped.
#[cold]
pub(super) fn take_over_loop(thread: &'static Thread, body: &'static Body, entry: usize, base: usize) -> Result<()> {
    let mut registers = CallRegisters::default();
    registers.integers[0] = thread.stack.slots()[base..].as_ptr() as u64;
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
        (std::ptr::from_ref(body.method) as usize, std::ptr::from_ref(thread) as usize);
    // SAFETY: the entry was compiled for this body, and the registers were filled for that entry.
    unsafe { calls::call_compiled(method_address, entry, thread_address, &mut registers) };
    thread.check_pending()?;
    take(thread, &registers, RESULT_REGISTERS.assign(body.result_kinds.iter().copied()), &thread.stack.slots()[base..]);
    Ok(())
}

/// Where compiled code arrives when it calls a method that is not compiled. An exception stays pending for it to find.
pub fn enter_from_compiled(method: usize, thread: usize, registers: &mut CallRegisters, exit: FramePointer) {
    // SAFETY: compiled code passes the callee first, and keeps its thread in a register.
    let (method, thread) = unsafe { (&*(method as *const Method), &*(thread as *const Thread)) };
    let _pending = thread.stack.above_compiled(exit, || {
        let body = method.translated().map_or_else(|| translate_for_compiled(thread, method), Ok)?;
        let base = thread.stack.free_slot();
        let slots = &thread.stack.slots()[base..];
        take(thread, registers, ARGUMENT_REGISTERS.assign(body.argument_kinds.iter().copied()), slots);
        // The callee may run for long, and let go of an argument.
        registers.integers.fill(0);
        thread.check_stack()?;
        thread.stack.interpreting(stack::stack_pointer(), || control::enter_and_finish(thread, body, base))?;
        put(thread, registers, RESULT_REGISTERS.assign(body.result_kinds.iter().copied()), slots);
        Ok::<(), crate::runtime::Thrown>(())
    });
}

/// Translation may run Java code, so the arguments in the overflow area wait on the stack meanwhile.
#[cold]
#[inline(never)]
fn translate_for_compiled(thread: &'static Thread, method: &'static Method) -> Result<&'static Body> {
    let saved: [u64; Thread::OVERFLOW_WORDS] = std::array::from_fn(|index| thread.overflow()[index].get());
    std::hint::black_box(&saved);
    let body = method.body(thread);
    thread.overflow().iter().zip(std::hint::black_box(&saved)).for_each(|(word, &value)| Cell::set(word, value));
    body
}
