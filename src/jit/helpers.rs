//! The runtime as compiled code sees it: one C function for each thing that is not done inline.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::compiled::Compiled;
use super::ir::{Area, Effect, Function, Helper, Op, Question};
use super::{jit, stress};
use crate::code::{BinaryOp, Pc};
use crate::heap::{self, Local, Ref};
use crate::interpreter;
use crate::layout::{ClassWord, Form, Kind, Scalar};
use crate::platform::calls::FramePointer;
use crate::runtime::{
    self, Body, Callee, Class, FromSlot, KnownField, LookupKey, MemberKind, Method, Result, Slot, Thread, monitor,
};

/// After this many, code that was compiled before its instructions had run is compiled again.
const MAX_UNLINKED_STEPS: u32 = 500;

/// The frame of the stub through which compiled code has called.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller(FramePointer);

impl Caller {
    fn thread(self) -> &'static Thread {
        // SAFETY: only the stubs make a `Caller`, for the length of a call, and they save the thread's register.
        unsafe { &*(self.0.thread() as *const Thread) }
    }

    pub fn code(self) -> &'static Compiled {
        // SAFETY: as in `thread`.
        Compiled::returning_to(unsafe { self.0.return_address() }).expect("only compiled code calls the stubs")
    }

    /// Runs `action` with the compiled frames visible. An exception stays pending, and compiled code looks for it.
    pub fn enter<T: Slot>(self, action: impl FnOnce(&'static Thread) -> Result<T>) -> u64 {
        let thread = self.thread();
        thread.stack.above_compiled(self.0, || action(thread)).map_or(0, Slot::slot)
    }

    fn enter_for_object(self, action: impl FnOnce(&'static Thread) -> Result<Local>) -> Option<Ref> {
        // SAFETY: the object was held until now.
        unsafe { Option::from_slot(self.enter(action)) }
    }

    /// The result of a call that preserves all registers.
    fn answer(self, slot: u64) {
        self.thread().overflow()[0].set(slot);
    }
}

/// Copies words from the overflow area, which any Java code may overwrite.
pub fn copy_overflow(thread: &Thread, count: usize) -> SmallVec<[Cell<u64>; 16]> {
    thread.overflow()[..count].iter().cloned().collect()
}

fn class(word: u32) -> &'static Class {
    // SAFETY: compiled code passes only the words of classes.
    Class::from_word(unsafe { ClassWord::from_bits(word) })
}

macro_rules! address {
    ($function:expr) => {
        $function as *const () as usize
    };
}

/// A function that needs no stub, since it neither collects nor throws.
pub fn leaf(name: &'static str, function: impl Function<()>, effect: Effect) -> Op {
    Op::Helper(Helper::new(name, function, effect))
}

fn in_runtime(name: &'static str, function: impl Function<(Caller,)>) -> Op {
    Op::Helper(Helper { enters_runtime: true, ..Helper::new(name, function, Effect::Unknown) })
}

pub fn poll_address() -> usize {
    extern "C" fn poll(caller: Caller) {
        caller.enter(|thread| {
            thread.mutator().poll();
            stress::at_safepoint(thread);
            Ok(())
        });
    }
    address!(poll)
}

pub fn enter_address() -> usize {
    extern "C" fn enter(caller: Caller) {
        caller.enter(|thread| {
            thread.mutator().poll();
            thread.check_stack()
        });
    }
    address!(enter)
}

/// The length is passed only for an array.
pub fn allocate_address() -> usize {
    extern "C" fn allocate(caller: Caller, word: u32, length: i32) {
        let class = class(word);
        caller.answer(
            caller.enter(
                |thread| if class.is_array() { thread.new_array(class, length) } else { thread.allocate(class) },
            ),
        );
    }
    address!(allocate)
}

pub fn monitor_address(is_enter: bool) -> usize {
    extern "C" fn enter(caller: Caller, object: Ref) {
        caller.enter(|thread| {
            monitor::enter(thread, thread.hold(object).handle());
            Ok(())
        });
    }
    extern "C" fn exit(caller: Caller, object: Ref) {
        caller.enter(|thread| monitor::exit(thread, object));
    }
    if is_enter { address!(enter) } else { address!(exit) }
}

/// The key of a question, and the function that answers it when the cache cannot.
pub fn look_up_address(question: Question) -> (LookupKey, usize) {
    extern "C" fn is_subtype(caller: Caller, word: u32, other: &'static Class) {
        caller.answer(class(word).is_remote_subtype_of(other).slot());
    }
    extern "C" fn implementation(caller: Caller, word: u32, declared: &'static Method) {
        caller.answer(
            Callee::Interface(declared).select_for(class(word)).map_or(0, |method| std::ptr::from_ref(method) as u64),
        );
    }
    match question {
        Question::IsSubtypeOf(class) => (class.lookup_key(), address!(is_subtype)),
        Question::Implementation(method) => (method.lookup_key(), address!(implementation)),
    }
}

pub fn step_address() -> usize {
    extern "C" fn step(caller: Caller, body: &'static Body, pc: u32, awaits_link: bool) {
        if awaits_link && caller.code().unlinked_steps.fetch_add(1, Ordering::Relaxed) == MAX_UNLINKED_STEPS {
            jit().discard(caller.code(), None);
        }
        let operands = body.code.operands(Pc(pc));
        let count = operands.reads.iter().map(|run| run.len()).sum::<usize>().max(operands.writes.len()).max(1);
        caller.enter(|thread| {
            let words = copy_overflow(thread, count);
            // SAFETY: compiled code has just stored the instruction's operands.
            unsafe { interpreter::step_alone(thread, body, Pc(pc), &words) }?;
            thread.overflow().iter().zip(&words).for_each(|(result, word)| result.set(word.get()));
            Ok(())
        });
    }
    address!(step)
}

pub fn initialize() -> Op {
    extern "C" fn initialize(caller: Caller, word: u32) {
        // It was compiled too early, and would go on paying for that.
        if class(word).is_initialized() {
            jit().discard(caller.code(), None);
        }
        caller.enter(|thread| class(word).initialize(thread));
    }
    in_runtime("initialize", initialize as extern "C" fn(_, _))
}

/// Takes the handle or the receiver, and the `MemberName`. Each is null where the call has none.
pub fn select_for_handle(callee: Callee) -> Op {
    fn select(caller: Caller, callee: Callee, arguments: [Option<Ref>; 2]) -> u64 {
        let arguments = arguments.map(|argument| Cell::new(argument.slot()));
        // SAFETY: the callee looks only at these two.
        caller.enter(|thread| {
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
