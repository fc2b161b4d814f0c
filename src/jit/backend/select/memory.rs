//! Loads, stores with their barrier, and atomic accesses.

use iced_x86::Code::*;
use iced_x86::Register;
use regalloc2::{RegClass, VReg};

use super::Selector;
use super::integers::Alu;
use crate::code::{BinaryOp, UnaryOp};
use crate::heap::{self, REFERENCE_SHIFT};
use crate::jit::backend::instruction::{Address, Arg, Base, Input, Instruction, Piece, immediate};
use crate::jit::backend::registers::{RAX, Size};
use crate::jit::ir::{Access, Atomic, Op, Value};
use crate::layout::{Kind, Scalar};

/// How a whole slot of this kind lies in the VM's own memory, where references are addresses.
pub fn as_slot(kind: Kind) -> Scalar {
    match kind {
        Kind::Int => Scalar::Int,
        Kind::Long | Kind::Ref => Scalar::Long,
        Kind::Float => Scalar::Float,
        Kind::Double => Scalar::Double,
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, node: Value, access: Access) {
        let address = self.address(access.offset, &self.graph[node].args);
        self.load_from(node, access.scalar, address);
    }

    /// Defines a node's register.
    pub(super) fn load_from(&mut self, node: Value, scalar: Scalar, address: Address<VReg>) {
        let (code, size) = match (self.graph[node].is_vector, scalar) {
            (true, Scalar::Boolean | Scalar::Byte) => (VEX_Vpmovsxbd_xmm_xmmm32, Size::Xmm),
            (true, Scalar::Char) => (VEX_Vpmovzxwd_xmm_xmmm64, Size::Xmm),
            (true, Scalar::Short) => (VEX_Vpmovsxwd_xmm_xmmm64, Size::Xmm),
            (true, _) => (VEX_Vmovups_xmm_xmmm128, Size::Xmm),
            (false, Access::UNSIGNED_BYTE) => (Movzx_r32_rm8, Size::Int),
            (false, Scalar::Byte) => (Movsx_r32_rm8, Size::Int),
            (false, Scalar::Char) => (Movzx_r32_rm16, Size::Int),
            (false, Scalar::Short) => (Movsx_r32_rm16, Size::Int),
            (false, Scalar::Int | Scalar::Ref) => (Mov_r32_rm32, Size::Int),
            (false, Scalar::Long) => (Mov_r64_rm64, Size::Long),
            (false, Scalar::Float) => (VEX_Vmovss_xmm_m32, Size::Xmm),
            (false, Scalar::Double) => (VEX_Vmovsd_xmm_m64, Size::Xmm),
        };
        let mut x = Instruction::default();
        let (result, memory) = (x.write(self.own_register(node)), x.memory(address));
        x.op(code, [result.sized(size), memory]);
        if scalar == Scalar::Ref && !self.facts.narrow.contains(node) {
            x.op(Shl_rm64_imm8, [result.long(), immediate(REFERENCE_SHIFT)]);
        }
        self.emit(x);
    }

    pub(super) fn store(&mut self, node: Value, access: Access) {
        let (&stored, parts) = self.graph[node].args.split_last().expect("a store has a value");
        let address = self.address(access.offset, parts);
        if self.graph[stored].is_vector {
            return self.store_vector(address, access.scalar, stored);
        } else if self.update_in_place(address, access, parts, stored).is_some() {
            return;
        }
        self.store_at(address, access.scalar, stored);
        let is_null = self.graph.bits(stored) == Some(0);
        if access.scalar == Scalar::Ref && !is_null && !self.facts.initializing.contains(node) {
            self.dirty_card(address);
        }
    }

    /// Stores a scalar, with no barrier.
    pub(super) fn store_at(&mut self, address: Address<VReg>, scalar: Scalar, stored: Value) {
        let mut x = Instruction::default();
        let memory = x.memory(address);
        let constant = self.graph.bits(stored).and_then(|bits| match (scalar, scalar.size()) {
            (Scalar::Ref, _) => Some((Mov_rm32_imm32, (bits >> REFERENCE_SHIFT) as i32)),
            (_, 1) => Some((Mov_rm8_imm8, (bits as i8).into())),
            (_, 2) => Some((Mov_rm16_imm16, (bits as i16).into())),
            (_, 4) => Some((Mov_rm32_imm32, bits as i32)),
            _ => Some((Mov_rm64_imm32, i32::try_from(bits as i64).ok()?)),
        });
        if let Some((code, number)) = constant {
            x.op(code, [memory, immediate(number)]);
            return self.emit(x);
        }
        // The store drops the upper bits by itself.
        let register = match (scalar, self.graph[stored].op) {
            (Scalar::Ref, _) => self.narrow_register(stored),
            (Scalar::Byte, Op::Unary(UnaryOp::ToByte))
            | (Scalar::Char | Scalar::Short, Op::Unary(UnaryOp::ToChar | UnaryOp::ToShort)) => {
                self.register(self.graph[stored].args[0])
            }
            _ => self.register(stored),
        };
        let (code, size) = match scalar {
            Scalar::Boolean | Scalar::Byte => (Mov_rm8_r8, Size::Byte),
            Scalar::Char | Scalar::Short => (Mov_rm16_r16, Size::Short),
            Scalar::Int | Scalar::Ref => (Mov_rm32_r32, Size::Int),
            Scalar::Long => (Mov_rm64_r64, Size::Long),
            Scalar::Float => (VEX_Vmovss_m32_xmm, Size::Xmm),
            Scalar::Double => (VEX_Vmovsd_m64_xmm, Size::Xmm),
        };
        let value = x.read(register).sized(size);
        x.op(code, [memory, value]);
        self.emit(x);
    }

    /// `place += x` and its kin, as one instruction.
    fn update_in_place(
        &mut self,
        address: Address<VReg>,
        access: Access,
        parts: &[Value],
        stored: Value,
    ) -> Option<()> {
        let Op::Binary(op) = self.graph[stored].op else { return None };
        let alu =
            Alu::of(op).filter(|_| matches!(access.scalar, Scalar::Int | Scalar::Long) && self.may_fold(stored))?;
        let is_old = |value: Value| self.foldable_load(value) == Some(access) && self.graph[value].args[..] == *parts;
        let change = match self.args(stored) {
            [old, change] if is_old(old) => change,
            [change, old] if is_old(old) && op != BinaryOp::Sub => change,
            _ => return None,
        };
        let (size, mut x) = (Size::of(access.scalar.kind()), Instruction::default());
        let memory = x.memory(address);
        if let Some(number) = self.small_constant(change) {
            alu.with_constant(&mut x, size, memory, number);
        } else {
            let change = x.read(self.register(change)).sized(size);
            x.op(size.pick(alu.into_memory), [memory, change]);
        }
        self.emit(x);
        Some(())
    }

    /// Narrower elements take the low bytes of four ints.
    fn store_vector(&mut self, address: Address<VReg>, scalar: Scalar, stored: Value) {
        let mut x = Instruction::default();
        let (memory, vector) = (x.memory(address), x.read(self.register(stored)).xmm());
        match scalar.size() as usize {
            size @ (1 | 2) => {
                let picks = std::array::from_fn(|byte| (byte / size % 4 * 4 + byte % size) as u8);
                let packed = x.write_early(self.temporary(RegClass::Float)).xmm();
                x.op(VEX_Vpshufb_xmm_xmm_xmmm128, [packed, vector, self.constant(u128::from_le_bytes(picks))]);
                x.op(if size == 1 { VEX_Vmovd_rm32_xmm } else { VEX_Vmovq_xmmm64_xmm }, [memory, packed]);
            }
            _ => x.op(VEX_Vmovups_xmmm128_xmm, [memory, vector]),
        }
        self.emit(x);
    }

    fn dirty_card(&mut self, address: Address<VReg>) {
        let mut x = Instruction::default();
        let (memory, card) = (x.memory(address), x.write(self.temporary(RegClass::Int)));
        x.op(Lea_r64_m, [card.long(), memory]);
        x.op(Shr_rm64_imm8, [card.long(), immediate(heap::CARD_SHIFT)]);
        x.op(Mov_rm8_imm8, [card.at(heap::card_table_base()), immediate(1)]);
        self.emit(x);
    }

    pub(super) fn atomic(&mut self, node: Value, atomic: Atomic, scalar: Scalar) {
        let (args, is_reference) = (&self.graph[node].args, scalar == Scalar::Ref);
        let size = if scalar == Scalar::Long { Size::Long } else { Size::Int };
        let address = self.address(0, &args[..2]);
        // Each operand gets a register of its own, since the instruction overwrites one of them.
        let mut operands = Vec::new();
        for &operand in &args[2..] {
            let value = if is_reference { self.narrow_register(operand) } else { self.register(operand) };
            let copy = self.temporary(RegClass::Int);
            self.convert(size.pick(super::integers::MOVE), (copy, size), (Input::Value(value), size));
            operands.push(copy);
        }

        let (mut x, result) = (Instruction::default(), self.own_register(node));
        let memory = x.memory(address);
        let (found, code, operand) = if atomic == Atomic::CompareAndExchange {
            x.read_in(operands[0], RAX);
            (x.write_in(result, RAX), [Cmpxchg_rm32_r32, Cmpxchg_rm64_r64], x.read(operands[1]))
        } else {
            let found = x.update(result, operands[0]);
            let code =
                if atomic == Atomic::Add { [Xadd_rm32_r32, Xadd_rm64_r64] } else { [Xchg_rm32_r32, Xchg_rm64_r64] };
            (found, code, found)
        };
        x.piece(Piece::Lock);
        x.op(size.pick(code), [memory, operand.sized(size)]);
        if is_reference {
            x.op(Shl_rm64_imm8, [found.long(), immediate(REFERENCE_SHIFT)]);
        }
        self.emit(x);
        if is_reference {
            self.dirty_card(address);
        }
    }

    /// Any locked instruction is a full fence, and quicker than `mfence`.
    pub(super) fn fence(&mut self, is_full: bool) {
        if is_full {
            let mut x = Instruction::default();
            x.piece(Piece::Lock);
            x.op(Or_rm32_imm8, [Arg::Memory(Address::new(Base::Fixed(Register::RSP), -64)), immediate(0)]);
            self.emit(x);
        }
    }
}
