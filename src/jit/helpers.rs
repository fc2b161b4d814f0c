//! The Rust functions that the graph can call, for what is not worth compiling inline.

use std::cell::Cell;

use super::compiled::Compiled;
use super::ir::{Area, Effect, Function, Helper, Op};
use super::stack::{self, CompiledFrame};
use super::{Flaw, jit};
use crate::code::BinaryOp;
use crate::heap::{self, Local, Ref};
use crate::layout::{ClassWord, Form, Kind, Scalar};
use crate::platform::calls::ReturnSlot;
use crate::runtime::{self, Callee, Class, FromSlot, KnownField, MemberKind, Result, Slot, Thread, monitor};

/// The call of a stub by compiled code, while it lasts.
#[repr(transparent)]
pub struct Caller(ReturnSlot);

impl Caller {
    /// # Safety
    /// The stub must be running on this thread, and must return once the result is gone.
    pub unsafe fn of(stub: ReturnSlot) -> Caller {
        Caller(stub)
    }

    pub fn stub(&self) -> ReturnSlot {
        self.0
    }

    pub fn thread(&self) -> &'static Thread {
        // SAFETY: the stub is running, and has saved the thread's register.
        unsafe { &*(self.0.thread() as *const Thread) }
    }

    fn code(&self) -> &Compiled {
        // SAFETY: the stub is running.
        unsafe { CompiledFrame::calling(self.0) }.expect("only compiled code calls the stubs").code
    }

    /// Runs `action` with the compiled frames visible. If it throws, the stub returns to where that is handled.
    pub fn enter<T: Slot>(self, action: impl FnOnce(&'static Thread) -> Result<T>) -> u64 {
        let thread = self.thread();
        let outcome = thread.stack.above_compiled(self.0, || action(thread));
        if outcome.is_err() {
            self.unwind();
        }
        outcome.map_or(0, Slot::slot)
    }

    /// The same, for an action without a result.
    pub fn run(self, action: impl FnOnce(&'static Thread) -> Result<()>) {
        self.enter(action);
    }

    fn enter_for_object(self, action: impl FnOnce(&'static Thread) -> Result<Local>) -> Option<Ref> {
        // SAFETY: the object was held until now.
        unsafe { Option::from_slot(self.enter(action)) }
    }

    extern "C" fn unwind(self) {
        // SAFETY: the stub returns next, as this is gone.
        unsafe { stack::unwind(self.0, self.0) };
    }
}

pub fn class(word: u32) -> &'static Class {
    // SAFETY: compiled code passes only the words of classes.
    Class::from_word(unsafe { ClassWord::from_bits(word) })
}

/// A function that needs no stub, since it neither collects nor throws.
pub fn leaf(name: &'static str, function: impl Function<()>, effect: Effect) -> Op {
    Op::Helper(Helper::new(name, function, effect))
}

fn in_runtime(name: &'static str, function: impl Function<(Caller,)>) -> Op {
    Op::Helper(Helper { enters_runtime: true, ..Helper::new(name, function, Effect::Unknown) })
}

/// The helper that passes the pending exception on to the code's caller.
pub fn unwind_address() -> usize {
    Caller::unwind as *const () as usize
}

pub fn initialize() -> Op {
    extern "C" fn initialize(caller: Caller, word: u32) {
        // It was compiled too early, and would go on paying for that.
        if class(word).is_initialized() {
            jit().discard(caller.code(), Flaw::TooCautious);
        }
        caller.enter(|thread| class(word).initialize(thread));
    }
    in_runtime("initialize", initialize as extern "C" fn(_, _))
}

/// Takes the handle or the receiver, and the `MemberName`. Each is null where the call has none.
pub fn select_for_handle(callee: Callee) -> Op {
    fn select(caller: Caller, callee: Callee, arguments: [Option<Ref>; 2]) -> u64 {
        let arguments = arguments.map(|argument| Cell::new(argument.slot()));
        caller.enter(|thread| {
            // SAFETY: the callee looks only at these two.
            unsafe { callee.select(thread, &arguments) }.map(|method| std::ptr::from_ref(method) as u64)
        })
    }
    extern "C" fn handle(caller: Caller, handle: Option<Ref>, _: Option<Ref>) -> u64 {
        select(caller, Callee::Handle, [handle, None])
    }
    extern "C" fn member<const KIND: usize>(caller: Caller, receiver: Option<Ref>, member: Option<Ref>) -> u64 {
        const KINDS: [MemberKind; 4] =
            [MemberKind::Static, MemberKind::Special, MemberKind::Virtual, MemberKind::Interface];
        select(caller, Callee::Member(KINDS[KIND]), [receiver, member])
    }
    let function: extern "C" fn(_, _, _) -> _ = match callee {
        Callee::Member(MemberKind::Static) => member::<0>,
        Callee::Member(MemberKind::Special) => member::<1>,
        Callee::Member(MemberKind::Virtual) => member::<2>,
        Callee::Member(MemberKind::Interface) => member::<3>,
        _ => handle,
    };
    in_runtime("select_for_handle", function)
}

pub fn remainder(kind: Kind) -> Op {
    extern "C" fn float(a: f32, b: f32) -> f32 {
        f32::from_bits(BinaryOp::Rem.apply(Kind::Float, a.slot(), b.slot()).unwrap_or_default() as u32)
    }
    extern "C" fn double(a: f64, b: f64) -> f64 {
        f64::from_bits(BinaryOp::Rem.apply(Kind::Double, a.slot(), b.slot()).unwrap_or_default())
    }
    match kind {
        Kind::Float => leaf("remainder", float as extern "C" fn(_, _) -> _, Effect::Pure),
        _ => leaf("remainder", double as extern "C" fn(_, _) -> _, Effect::Pure),
    }
}

pub fn is_subtype() -> Op {
    extern "C" fn is_subtype(word: u32, other: u32) -> u32 {
        class(word).is_subtype_of(class(other)).into()
    }
    leaf("is_subtype", is_subtype as extern "C" fn(_, _) -> _, Effect::Checked)
}

pub fn identity_hash() -> Op {
    extern "C" fn identity_hash(object: Ref) -> i32 {
        monitor::identity_hash(Thread::current().expect("compiled code runs on an attached thread"), object)
    }
    leaf("identity_hash", identity_hash as extern "C" fn(_) -> _, Effect::Stays)
}

pub fn clone() -> Op {
    extern "C" fn clone(caller: Caller, object: Ref) -> Option<Ref> {
        caller.enter_for_object(|thread| thread.clone_object(thread.hold(object).handle()))
    }
    in_runtime("clone", clone as extern "C" fn(_, _) -> _)
}

pub fn new_array_of() -> Op {
    extern "C" fn new_array_of(caller: Caller, element: Option<Ref>, length: i32) -> Option<Ref> {
        caller.enter_for_object(|thread| thread.new_array_of(Class::from_mirror(thread.non_null(element)?), length))
    }
    in_runtime("new_array_of", new_array_of as extern "C" fn(_, _, _) -> _)
}

pub fn copy_array() -> Op {
    extern "C" fn copy_array(caller: Caller, source: Option<Ref>, from: i32, target: Option<Ref>, to: i32, count: i32) {
        caller.enter(|thread| {
            let held = [source, target].map(|array| array.map(|array| thread.hold(array)));
            let [source, target] = held.each_ref().map(|array| array.as_ref().map(Local::handle));
            runtime::copy_array(thread, (source, from), (target, to), count)
        });
    }
    in_runtime("copy_array", copy_array as extern "C" fn(_, _, _, _, _, _))
}

/// Copies between two arrays of one class, given offsets and a size in bytes that have been checked.
pub fn copy_elements(element: Form) -> Op {
    extern "C" fn copy(source: Ref, from: usize, target: Ref, to: usize, bytes: usize) {
        // SAFETY: compiled code has checked both ranges.
        unsafe { heap::copy_unchecked(source.address() + from, target.address() + to, bytes, target.shape()) };
    }
    extern "C" fn copy_bytes(source: Ref, from: usize, target: Ref, to: usize, bytes: usize) {
        // SAFETY: compiled code has checked both ranges, and a byte cannot tear.
        unsafe { std::ptr::copy((source.address() + from) as *const u8, (target.address() + to) as *mut u8, bytes) };
    }
    let function: extern "C" fn(_, _, _, _, _) = if element == Form::Scalar(Scalar::Byte) { copy_bytes } else { copy };
    let effect = match element {
        Form::Scalar(Scalar::Boolean) => Effect::Writes(Area::Elements(Scalar::Byte)),
        Form::Scalar(scalar) => Effect::Writes(Area::Elements(scalar)),
        Form::Flat(_) => Effect::Unknown,
    };
    leaf("copy_elements", function, effect)
}

pub fn referent_offset() -> usize {
    static REFERENT: KnownField = KnownField::new("java/lang/ref/Reference", "referent");
    REFERENT.offset()
}
