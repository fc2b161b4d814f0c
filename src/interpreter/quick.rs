//! The short form that an instruction gets once it has run and is linked: one opcode that says exactly what to do, with
//! its field offset, class or callee beside it.

use std::sync::atomic::Ordering;

use crate::code::{BinaryOp, FieldSiteId, Instr, Pc, Reg};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Body, Callee, FieldLink, Intrinsic, Method, QuickWords, Slot};

/// Where operands are not named, `a` is written and `b` and `c` are read.
#[derive(Clone, Copy)]
#[repr(u8)]
#[rustfmt::skip]
pub(super) enum Opcode {
    /// It has no short form, or has not run yet.
    General = 0,
    Const, Move, MoveRun, Increment,
    AddInt, SubInt, MulInt, AndInt, OrInt, XorInt, ShlInt, ShrInt, UnsignedShrInt,
    AddLong, AndLong, AddDouble, SubDouble, MulDouble,
    /// Any other arithmetic, by the `Instr` at `data`.
    Arithmetic,
    /// By the distance in the lower half of `data`. A branch compares `b` with `c`, or with the upper half of `data`, by the condition in `a`.
    Jump, Branch, BranchConst, LoopHeader,
    /// At `data` in the object `b`; a store takes its value from `a`.
    GetInt, GetLong, GetRef, GetByte, GetBoolean, PutInt, PutLong, PutRef, PutByte, PutBoolean,
    /// At the address `data`.
    GetStaticInt, GetStaticLong, GetStaticRef, GetStaticBoolean,
    ArrayLength, LoadByte, LoadChar, LoadInt, LoadLong, LoadRef, StoreByte, StoreChar, StoreInt, StoreLong, StoreRef,
    /// `data` is the class word.
    CheckCast, InstanceOf,
    /// Of the object `b`; `data` is the event's bit.
    Notice,
    /// The arguments are at `a`. `data` is the callee's `Body`, or its slot, or the interface's `Method`; `b` is the site.
    CallStatic, CallDirect, CallVirtual, CallInterface,
    ReturnNothing, ReturnOne,
}

/// Points at one short form among those of a method.
#[derive(Clone, Copy)]
pub(super) struct Quick(*const QuickWords);

impl Quick {
    #[inline(always)]
    pub fn at(body: &'static Body, pc: Pc) -> Quick {
        Quick(body.quick.as_ptr().wrapping_add(pc.index()))
    }

    #[inline(always)]
    pub fn pc(self, body: &Body) -> Pc {
        Pc(((self.0 as usize - body.quick.as_ptr() as usize) / size_of::<QuickWords>()) as u32)
    }

    #[inline(always)]
    pub fn advanced(self, instructions: i32) -> Quick {
        Quick(self.0.wrapping_offset(instructions as isize))
    }

    #[inline(always)]
    fn words(self) -> &'static QuickWords {
        // SAFETY: translated code neither falls nor jumps out of itself, and a frame keeps its body alive.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub fn opcode(self) -> Opcode {
        // SAFETY: the byte is 0, or `quicken` has put an opcode there.
        unsafe { std::mem::transmute::<u8, Opcode>(self.words().opcode.load(Ordering::Acquire)) }
    }

    #[inline(always)]
    pub fn operand(self, index: usize) -> Reg {
        Reg(self.words().operands[index].load(Ordering::Relaxed))
    }

    #[inline(always)]
    pub fn data(self) -> u64 {
        self.words().data.load(Ordering::Relaxed)
    }
}

/// Gives the instruction its short form, if it has one by now. Racing threads write forms that do the same.
pub(super) fn quicken(body: &'static Body, pc: Pc) {
    let words = &body.quick[pc.index()];
    if words.opcode.load(Ordering::Relaxed) == Opcode::General as u8
        && let Some((opcode, operands, data)) = short_form(body, pc)
    {
        for (word, operand) in words.operands.iter().zip(operands) {
            word.store(operand.0, Ordering::Relaxed);
        }
        words.data.store(data, Ordering::Relaxed);
        words.opcode.store(opcode as u8, Ordering::Release);
    }
}

/// A call to a method that is one operation, such as `Math.sqrt`, as that operation.
fn as_arithmetic(method: &Method, args: Reg) -> Option<Instr> {
    Some(match method.numeric_intrinsic()? {
        Intrinsic::Unary(op, kind) => Instr::Unary { op, kind, dst: args, src: args },
        Intrinsic::Binary(op, kind) => Instr::Binary { op, kind, dst: args, a: args, b: Reg(args.0 + 1) },
        _ => return None,
    })
}

fn short_form(body: &'static Body, pc: Pc) -> Option<(Opcode, [Reg; 3], u64)> {
    use Opcode::*;

    const NONE: Reg = Reg(0);
    let class_word = |index| body.class().resolved_class(index).map(|class| u64::from(class.word().bits()));
    let field =
        |site: FieldSiteId| body.fields[site.index()].get().and_then(|link: &FieldLink| Some((link, link.plain?)));
    let (instr, distance) = (&body.code.instrs[pc.index()], |to: Pc| u64::from(to.0.wrapping_sub(pc.0)));
    Some(match *instr {
        Instr::Const { dst, bits, .. } => (Const, [dst, NONE, NONE], bits),
        Instr::LoadConstant { dst, constant, .. } => {
            (Const, [dst, NONE, NONE], body.class().resolved_constant(constant)?)
        }
        Instr::Move { dst, src } => (Move, [dst, src, NONE], 0),
        Instr::MoveRun { dst, src, count } => (MoveRun, [dst, src, Reg(count)], 0),
        Instr::Increment { dst, src, by } => (Increment, [dst, src, NONE], by.slot()),
        Instr::Unary { .. } => (Arithmetic, [NONE; 3], std::ptr::from_ref(instr) as u64),
        Instr::Binary { op, kind, dst, a, b } => (binary(op, kind), [dst, a, b], std::ptr::from_ref(instr) as u64),

        Instr::Jump { to } => (Jump, [NONE; 3], distance(to)),
        Instr::Initialize { class } if body.class().resolved_class(class)?.is_initialized() => (Jump, [NONE; 3], 1),
        Instr::Branch { when, a, b, to } => (Branch, [Reg(when as u16), a, b], distance(to)),
        Instr::BranchConst { when, a, b, to } => {
            (BranchConst, [Reg(when as u16), a, NONE], b.slot() << 32 | distance(to))
        }
        Instr::LoopHeader { .. } => (LoopHeader, [NONE; 3], 0),
        Instr::Return { count: 0, .. } => (ReturnNothing, [NONE; 3], 0),
        Instr::Return { src, count: 1 } => (ReturnOne, [NONE, src, NONE], 0),

        Instr::GetField { dst, object, site } => {
            let (_, leaf) = field(site)?;
            (
                by_type(leaf.scalar, [GetInt, GetLong, GetRef, GetBoolean], GetByte)?,
                [dst, object, NONE],
                leaf.offset.into(),
            )
        }
        Instr::PutField { object, src, site } => {
            let (_, leaf) = field(site)?;
            (
                by_type(leaf.scalar, [PutInt, PutLong, PutRef, PutBoolean], PutByte)?,
                [src, object, NONE],
                leaf.offset.into(),
            )
        }
        Instr::GetStatic { dst, site } => {
            let (link, leaf) = field(site).filter(|(link, _)| link.field.class().is_initialized())?;
            let opcode = by_type(leaf.scalar, [GetStaticInt, GetStaticLong, GetStaticRef, GetStaticBoolean], General)?;
            (opcode, [dst, NONE, NONE], link.statics as u64 + u64::from(leaf.offset))
        }

        Instr::ArrayLength { dst, array } => (ArrayLength, [dst, array, NONE], 0),
        Instr::ArrayLoad { scalar: Scalar::Char, dst, array, index } => (LoadChar, [dst, array, index], 0),
        Instr::ArrayStore { scalar: Scalar::Char, array, index, src } => (StoreChar, [src, array, index], 0),
        Instr::ArrayLoad { scalar, dst, array, index } => {
            (by_type(scalar, [LoadInt, LoadLong, LoadRef, General], LoadByte)?, [dst, array, index], 0)
        }
        Instr::ArrayStore { scalar, array, index, src } => {
            (by_type(scalar, [StoreInt, StoreLong, StoreRef, General], StoreByte)?, [src, array, index], 0)
        }
        Instr::CheckCast { src, class } => (CheckCast, [NONE, src, NONE], class_word(class)?),
        Instr::InstanceOf { dst, src, class } => (InstanceOf, [dst, src, NONE], class_word(class)?),
        Instr::Notice { src, event } => (Notice, [NONE, src, NONE], event.bit().into()),

        Instr::Call { args, site } => {
            let link = body.calls[site.index()].link.get().filter(|link| link.named_interface.is_none())?;
            link.initializes.is_none_or(|class| class.is_initialized()).then_some(())?;
            let (opcode, data) = match link.callee {
                Callee::Direct(method) if let Some(instr) = as_arithmetic(method, args) => {
                    (Arithmetic, std::ptr::from_ref(body.class().arena.alloc(instr)) as u64)
                }
                Callee::Direct(method) => {
                    let opcode = if link.checks_receiver { CallDirect } else { CallStatic };
                    (opcode, std::ptr::from_ref(method.translated()?) as u64)
                }
                Callee::Virtual(method) => (CallVirtual, method.slot() as u64),
                Callee::Interface(method) => (CallInterface, std::ptr::from_ref(method) as u64),
                Callee::Handle | Callee::Member(_) => return None,
            };
            (opcode, [args, Reg(site.0), NONE], data)
        }
        _ => return None,
    })
}

/// A double moves as a long does.
fn by_type(scalar: Scalar, [int, long, reference, boolean]: [Opcode; 4], byte: Opcode) -> Option<Opcode> {
    match scalar {
        Scalar::Int => Some(int),
        Scalar::Long | Scalar::Double => Some(long),
        Scalar::Ref => Some(reference),
        Scalar::Boolean => Some(boolean),
        Scalar::Byte => Some(byte),
        Scalar::Char | Scalar::Short | Scalar::Float => None,
    }
}

fn binary(op: BinaryOp, kind: Kind) -> Opcode {
    match (op, kind) {
        (BinaryOp::Add, Kind::Int) => Opcode::AddInt,
        (BinaryOp::Sub, Kind::Int) => Opcode::SubInt,
        (BinaryOp::Mul, Kind::Int) => Opcode::MulInt,
        (BinaryOp::And, Kind::Int) => Opcode::AndInt,
        (BinaryOp::Or, Kind::Int) => Opcode::OrInt,
        (BinaryOp::Xor, Kind::Int) => Opcode::XorInt,
        (BinaryOp::Shl, Kind::Int) => Opcode::ShlInt,
        (BinaryOp::Shr, Kind::Int) => Opcode::ShrInt,
        (BinaryOp::UnsignedShr, Kind::Int) => Opcode::UnsignedShrInt,
        (BinaryOp::Add, Kind::Long) => Opcode::AddLong,
        (BinaryOp::And, Kind::Long) => Opcode::AndLong,
        (BinaryOp::Add, Kind::Double) => Opcode::AddDouble,
        (BinaryOp::Sub, Kind::Double) => Opcode::SubDouble,
        (BinaryOp::Mul, Kind::Double) => Opcode::MulDouble,
        _ => Opcode::Arithmetic,
    }
}
