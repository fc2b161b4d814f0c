//! The inner loop, over the short forms of instructions.
//!
//! It handles only cases that can neither throw nor stop for the collector. At anything else it leaves the instruction
//! untouched to `control`, so it needs no error paths and does not keep the frame's `pc` up to date.

use super::control::Activation;
use super::data::{arithmetic, observed};
use super::quick::{Opcode, Quick};
use crate::code::{BinaryOp, Condition, Pc, Reg};
use crate::heap::Ref;
use crate::layout::{ArrayLayout, ClassWord, Form, Kind, Scalar};
use crate::runtime::{Body, Class, HasClass, Method, Slot, Thread, load_scalar, store_scalar};

/// Where the inner loop has stopped, in the frame that is then on top.
pub(super) enum Stop {
    At(Pc),
    /// At a call whose callee it has selected, but which is not simply interpreted.
    Calling(Pc, &'static Body, Reg),
}

#[inline(never)]
pub(super) fn run(thread: &'static Thread, floor: usize) -> Stop {
    let Activation { mut frame, mut body, mut regs } = Activation::top(thread);
    let mut quick = Quick::at(body, Pc(frame.pc.get()));
    loop {
        let (a, b, c, data) =
            (move || quick.operand(0), move || quick.operand(1), move || quick.operand(2), move || quick.data());
        // SAFETY: there is a profile for each short form.
        let profile = move || unsafe { body.profiles.get_unchecked(quick.pc(body).index()) };

        macro_rules! or_stop {
            ($option:expr) => {
                match $option {
                    Some(found) => found,
                    None => return Stop::At(quick.pc(body)),
                }
            };
        }
        macro_rules! binary {
            ($op:ident, $kind:ident) => {
                regs.set(a(), or_stop!(BinaryOp::$op.apply(Kind::$kind, regs.get(b()), regs.get(c()))))
            };
        }
        macro_rules! branch {
            ($other:expr) => {{
                let is_taken = Condition::is_among(a().0 as u8, regs.get(b()), $other);
                profile().count_branch(is_taken);
                if is_taken {
                    quick = quick.advanced(data() as i32);
                    continue;
                }
            }};
        }
        macro_rules! load {
            ($scalar:ident, $address:expr) => {{
                let address = $address;
                // SAFETY: verification and linking have given this place this type, and an index has been checked.
                regs.set(a(), unsafe { load_scalar(address, Scalar::$scalar) })
            }};
        }
        macro_rules! store {
            ($scalar:ident, $address:expr) => {{
                let address = $address;
                // SAFETY: as for a load, and the class of a reference for an array has been checked.
                unsafe { store_scalar(address, Scalar::$scalar, regs.get(a())) }
            }};
        }
        macro_rules! field {
            ($access:ident, $scalar:ident) => {
                $access!($scalar, or_stop!(regs.get::<Option<Ref>>(b())).address() + data() as usize)
            };
        }
        macro_rules! element {
            ($access:ident, $scalar:ident) => {{
                let index = regs.get::<i32>(c()) as u32;
                let array = or_stop!(regs.get::<Option<Ref>>(b()).filter(|array| index < array.length()));
                $access!(
                    $scalar,
                    array.address() + const { ArrayLayout::of(Form::Scalar(Scalar::$scalar)) }.offset(index)
                )
            }};
        }
        macro_rules! call {
            ($callee:expr) => {{
                let callee: &'static Body = $callee;
                let base = frame.base() + a().index();
                if !is_simply_interpreted(thread, callee, base) {
                    return Stop::Calling(quick.pc(body), callee, a());
                }
                frame.pc.set(quick.pc(body).0);
                // SAFETY: the callee's arguments are in those slots.
                (frame, body, regs) = (unsafe { thread.stack.push(callee, base, Pc(0)) }, callee, regs.from(a()));
                quick = Quick::at(body, Pc(0));
                continue;
            }};
        }
        let receiver = move || {
            let class = regs.get::<Option<Ref>>(a())?.class();
            body.calls[b().index()].receivers.count(class);
            Some(class)
        };
        let references = move || {
            let class = regs.get::<Option<Ref>>(b())?.class();
            profile().observe_class(class);
            (!class.holds_values()).then_some(class)
        };
        // SAFETY: the short forms that ask have a class word for their data.
        let wanted = move || Class::from_word(unsafe { ClassWord::from_bits(data() as u32) });
        let is_instance = move |object: Ref| object.class().is_subtype_of(wanted());

        match quick.opcode() {
            Opcode::General => return Stop::At(quick.pc(body)),
            Opcode::Const => regs.set(a(), data()),
            Opcode::Move => regs.set(a(), regs.get::<u64>(b())),
            Opcode::MoveRun => regs.copy(a(), b(), c().0),
            Opcode::Increment => regs.set(a(), regs.get::<i32>(b()).wrapping_add(data() as i32)),
            Opcode::AddInt => binary!(Add, Int),
            Opcode::SubInt => binary!(Sub, Int),
            Opcode::MulInt => binary!(Mul, Int),
            Opcode::AndInt => binary!(And, Int),
            Opcode::OrInt => binary!(Or, Int),
            Opcode::XorInt => binary!(Xor, Int),
            Opcode::ShlInt => binary!(Shl, Int),
            Opcode::ShrInt => binary!(Shr, Int),
            Opcode::UnsignedShrInt => binary!(UnsignedShr, Int),
            Opcode::AddLong => binary!(Add, Long),
            Opcode::AndLong => binary!(And, Long),
            Opcode::AddDouble => binary!(Add, Double),
            Opcode::SubDouble => binary!(Sub, Double),
            Opcode::MulDouble => binary!(Mul, Double),
            Opcode::Arithmetic => or_stop!(arithmetic(record(data()), regs)),

            Opcode::Jump => {
                quick = quick.advanced(data() as i32);
                continue;
            }
            Opcode::Branch => branch!(regs.get(c())),
            Opcode::BranchConst => branch!(((data() >> 32) as i32).slot()),
            Opcode::LoopHeader => {
                or_stop!((!thread.mutator().is_stop_requested() && profile().count_quiet_visit()).then_some(()))
            }

            Opcode::GetInt => field!(load, Int),
            Opcode::GetLong => field!(load, Long),
            Opcode::GetRef => field!(load, Ref),
            Opcode::GetByte => field!(load, Byte),
            Opcode::GetBoolean => field!(load, Boolean),
            Opcode::PutInt => field!(store, Int),
            Opcode::PutLong => field!(store, Long),
            Opcode::PutRef => field!(store, Ref),
            Opcode::PutByte => field!(store, Byte),
            Opcode::PutBoolean => field!(store, Boolean),
            Opcode::GetStaticInt => load!(Int, data() as usize),
            Opcode::GetStaticLong => load!(Long, data() as usize),
            Opcode::GetStaticRef => load!(Ref, data() as usize),
            Opcode::GetStaticBoolean => load!(Boolean, data() as usize),

            Opcode::ArrayLength => regs.set(a(), or_stop!(regs.get::<Option<Ref>>(b())).length() as i32),
            Opcode::LoadByte => element!(load, Byte),
            Opcode::LoadChar => element!(load, Char),
            Opcode::LoadInt => element!(load, Int),
            Opcode::LoadLong => element!(load, Long),
            Opcode::LoadRef => {
                or_stop!(references());
                element!(load, Ref);
            }
            Opcode::StoreByte => element!(store, Byte),
            Opcode::StoreChar => element!(store, Char),
            Opcode::StoreInt => element!(store, Int),
            Opcode::StoreLong => element!(store, Long),
            Opcode::StoreRef => {
                let fits = move |element| {
                    regs.get::<Option<Ref>>(a()).is_none_or(|stored| stored.class().is_subtype_of(element))
                };
                or_stop!(references().and_then(Class::element).filter(move |&element| fits(element)));
                element!(store, Ref);
            }
            Opcode::CheckCast => or_stop!(observed(regs.get(b()), profile()).is_none_or(is_instance).then_some(())),
            Opcode::InstanceOf => regs.set(a(), observed(regs.get(b()), profile()).is_some_and(is_instance)),
            Opcode::Notice => {
                let watched = regs.get::<Option<Ref>>(b()).map_or(0, |object| object.class().watched_events());
                or_stop!((watched & data() as u8 == 0).then_some(()));
            }

            Opcode::CallStatic => call!(record(data())),
            Opcode::CallDirect => call!(or_stop!(regs.get::<Option<Ref>>(a()).map(move |_| record(data())))),
            Opcode::CallVirtual => {
                call!(or_stop!(receiver().and_then(move |class| class.virtual_entry(data() as usize).translated())))
            }
            Opcode::CallInterface => {
                call!(or_stop!(
                    receiver()
                        .and_then(move |class| class.known_implementation(record::<Method>(data()))?.translated())
                ))
            }
            opcode @ (Opcode::ReturnNothing | Opcode::ReturnOne) => {
                or_stop!((thread.stack.depth() > floor + 1).then_some(()));
                if let Opcode::ReturnOne = opcode {
                    regs.set(Reg(0), regs.get::<u64>(b()));
                }
                thread.stack.pop();
                Activation { frame, body, regs } = Activation::top(thread);
                quick = Quick::at(body, Pc(frame.pc.get()));
            }
        }
        quick = quick.advanced(1);
    }
}

#[inline(always)]
fn record<T>(data: u64) -> &'static T {
    // SAFETY: the short form was made from such a record, and records are immortal.
    unsafe { &*(data as *const T) }
}

/// Counts the call if so.
#[inline(always)]
fn is_simply_interpreted(thread: &Thread, callee: &Body, base: usize) -> bool {
    callee.compiled_entry().is_none()
        && !callee.method.is_native()
        && thread.stack.has_room(callee, base)
        && !thread.mutator().is_stop_requested()
        && callee.entries.count_quiet_visit()
}
