//! Arithmetic on ints and longs.

use iced_x86::Code::{self, *};
use regalloc2::{Operand, RegClass, VReg};

use super::Selector;
use super::operands::address_scale;
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::backend::assembler::Condition;
use crate::jit::backend::instruction::{Address, Arg, Base, Input, Instruction, Piece, immediate};
use crate::jit::backend::registers::{RAX, RCX, RDX, Size};
use crate::jit::ir::Value;
use crate::layout::Kind;

/// The forms of one of the operations that all have the same forms, each for 32 and for 64 bits.
pub struct Alu {
    pub into_register: [Code; 2],
    pub into_memory: [Code; 2],
    small: [Code; 2],
    large: [Code; 2],
}

macro_rules! alu {
    ($($name:ident: $($code:ident)*;)*) => {$(
        pub const $name: Alu = {
            let [a, b, c, d, e, f, g, h] = [$($code),*];
            Alu { into_register: [a, b], into_memory: [c, d], small: [e, f], large: [g, h] }
        };
    )*};
}

alu! {
    ADD: Add_r32_rm32 Add_r64_rm64 Add_rm32_r32 Add_rm64_r64 Add_rm32_imm8 Add_rm64_imm8 Add_rm32_imm32 Add_rm64_imm32;
    SUB: Sub_r32_rm32 Sub_r64_rm64 Sub_rm32_r32 Sub_rm64_r64 Sub_rm32_imm8 Sub_rm64_imm8 Sub_rm32_imm32 Sub_rm64_imm32;
    AND: And_r32_rm32 And_r64_rm64 And_rm32_r32 And_rm64_r64 And_rm32_imm8 And_rm64_imm8 And_rm32_imm32 And_rm64_imm32;
    OR: Or_r32_rm32 Or_r64_rm64 Or_rm32_r32 Or_rm64_r64 Or_rm32_imm8 Or_rm64_imm8 Or_rm32_imm32 Or_rm64_imm32;
    XOR: Xor_r32_rm32 Xor_r64_rm64 Xor_rm32_r32 Xor_rm64_r64 Xor_rm32_imm8 Xor_rm64_imm8 Xor_rm32_imm32 Xor_rm64_imm32;
    CMP: Cmp_r32_rm32 Cmp_r64_rm64 Cmp_rm32_r32 Cmp_rm64_r64 Cmp_rm32_imm8 Cmp_rm64_imm8 Cmp_rm32_imm32 Cmp_rm64_imm32;
}

pub const MOVE: [Code; 2] = [Mov_r32_rm32, Mov_r64_rm64];
const NEGATE: [Code; 2] = [Neg_rm32, Neg_rm64];
const SHIFT_LEFT: [Code; 2] = [Shl_rm32_imm8, Shl_rm64_imm8];

impl Alu {
    pub fn of(op: BinaryOp) -> Option<&'static Alu> {
        Some(match op {
            BinaryOp::Add => &ADD,
            BinaryOp::Sub => &SUB,
            BinaryOp::And => &AND,
            BinaryOp::Or => &OR,
            BinaryOp::Xor => &XOR,
            _ => return None,
        })
    }

    pub fn with_constant(&self, x: &mut Instruction, size: Size, target: Arg, number: i32) {
        let codes = if i8::try_from(number).is_ok() { self.small } else { self.large };
        x.op(size.pick(codes), [target, immediate(number)]);
    }
}

pub fn move_if(when: Condition, size: Size) -> Code {
    when.opcode(size.pick([Cmovo_r32_rm32, Cmovo_r64_rm64]), 3)
}

impl Selector<'_> {
    pub(super) fn integer_unary(&mut self, node: Value, op: UnaryOp) {
        let (operand, result) = (self.graph[node].args[0], self.own_register(node));
        let (from, to) = (Size::of(self.graph[operand].kind), Size::of(self.graph[node].kind));
        let is_double = self.graph[node].kind == Kind::Double;
        let (code, from, to) = match op {
            UnaryOp::Neg => return self.in_place(from.pick(NEGATE), node),
            UnaryOp::ReverseBytes => return self.in_place(from.pick([Bswap_r32, Bswap_r64]), node),
            UnaryOp::ToBoolean => return self.alu_with_constant(&AND, node, operand, 1),
            UnaryOp::Abs => return self.absolute(node),
            UnaryOp::ToFloat | UnaryOp::ToDouble => return self.convert_to_floating(node, is_double),
            UnaryOp::ToInt => (Mov_r32_rm32, Size::Int, to),
            UnaryOp::ToLong => (Movsxd_r64_rm32, from, to),
            UnaryOp::ToByte => (Movsx_r32_rm8, Size::Byte, to),
            UnaryOp::ToChar => (Movzx_r32_rm16, Size::Short, to),
            UnaryOp::ToShort => (Movsx_r32_rm16, Size::Short, to),
            UnaryOp::Reinterpret => (from.pick([VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64]), from, to),
            UnaryOp::LeadingZeros => (from.pick([Lzcnt_r32_rm32, Lzcnt_r64_rm64]), from, from),
            UnaryOp::TrailingZeros => (from.pick([Tzcnt_r32_rm32, Tzcnt_r64_rm64]), from, from),
            UnaryOp::BitCount => (from.pick([Popcnt_r32_rm32, Popcnt_r64_rm64]), from, from),
            UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint => unreachable!("{op:?} of an integer"),
        };
        let input = self.input(operand);
        self.convert(code, (result, to), (input, from));
    }

    fn size_of(&self, value: Value) -> Size {
        Size::of(self.graph[value].kind)
    }

    fn in_place(&mut self, code: Code, node: Value) {
        let mut x = Instruction::default();
        let result = x.update(self.own_register(node), self.register(self.graph[node].args[0]));
        x.op(code, [result.sized(self.size_of(node))]);
        self.emit(x);
    }

    fn absolute(&mut self, node: Value) {
        let (size, mut x) = (self.size_of(node), Instruction::default());
        let number = x.read(self.register(self.graph[node].args[0])).sized(size);
        let result = x.write_early(self.own_register(node)).sized(size);
        x.op(size.pick(MOVE), [result, number]);
        x.op(size.pick(NEGATE), [result]);
        x.op(move_if(Condition::LESS, size), [result, number]);
        self.emit(x);
    }

    fn convert_to_floating(&mut self, node: Value, is_double: bool) {
        let (operand, mut x) = (self.graph[node].args[0], Instruction::default());
        let size = self.size_of(operand);
        let number = x.input(self.input(operand), size);
        let result = x.write(self.own_register(node)).xmm();
        let codes = match is_double {
            true => [VEX_Vcvtsi2sd_xmm_xmm_rm32, VEX_Vcvtsi2sd_xmm_xmm_rm64],
            false => [VEX_Vcvtsi2ss_xmm_xmm_rm32, VEX_Vcvtsi2ss_xmm_xmm_rm64],
        };
        // The conversion keeps the upper lanes, and would wait for whatever wrote them.
        x.op(VEX_Vxorps_xmm_xmm_xmmm128, [result; 3]);
        x.op(size.pick(codes), [result, result, number]);
        self.emit(x);
    }

    pub(super) fn integer_binary(&mut self, node: Value, op: BinaryOp) {
        let args = self.args(node);
        match op {
            BinaryOp::Add => self.add(node),
            BinaryOp::Sub => self.alu(&SUB, node, args),
            BinaryOp::And => self.and(node),
            BinaryOp::Or => self.alu(&OR, node, self.commuted(args)),
            BinaryOp::Xor => self.alu(&XOR, node, self.commuted(args)),
            BinaryOp::Mul => match (self.commuted(args), self.size_of(node)) {
                ([a, b], size) if let Some(factor) = self.small_constant(b) => {
                    let (result, a) = (self.own_register(node), self.register(a));
                    self.multiply(result, size, a, factor);
                }
                (args, size) => self.two_address(size.pick([Imul_r32_rm32, Imul_r64_rm64]), node, args),
            },
            BinaryOp::Div | BinaryOp::Rem => self.divide(node, op == BinaryOp::Rem),
            BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr => self.shift(node, op),
            BinaryOp::RotateLeft => self.rotate(node),
            BinaryOp::Min => self.extreme(node, Condition::GREATER),
            BinaryOp::Max => self.extreme(node, Condition::LESS),
            BinaryOp::MulHigh => self.multiply_high(node, [Imul_rm32, Imul_rm64]),
            BinaryOp::UnsignedMulHigh => self.multiply_high(node, [Mul_rm32, Mul_rm64]),
            BinaryOp::Compare | BinaryOp::CompareNanGreater => self.three_way(node),
        }
    }

    fn two_address(&mut self, code: Code, node: Value, [a, b]: [Value; 2]) {
        let (size, mut x) = (self.size_of(node), Instruction::default());
        let result = x.update(self.own_register(node), self.register(a)).sized(size);
        let other = x.input(self.input(b), size);
        x.op(code, [result, other]);
        self.emit(x);
    }

    fn alu(&mut self, alu: &Alu, node: Value, [a, b]: [Value; 2]) {
        match self.small_constant(b) {
            Some(number) => self.alu_with_constant(alu, node, a, number),
            None => self.two_address(self.size_of(node).pick(alu.into_register), node, [a, b]),
        }
    }

    fn alu_with_constant(&mut self, alu: &Alu, node: Value, a: Value, number: i32) {
        let (size, mut x) = (self.size_of(node), Instruction::default());
        let result = x.update(self.own_register(node), self.register(a)).sized(size);
        alu.with_constant(&mut x, size, result, number);
        self.emit(x);
    }

    /// `lea` leaves its operands alone, and can scale one of them.
    fn add(&mut self, node: Value) {
        let [a, b] = self.commuted(self.args(node));
        let scaled = |this: &Self, term: Value| {
            let (shifted, by) = this.graph.with_constant(term, BinaryOp::Shl)?;
            (this.may_fold(term) && (1..=3).contains(&by)).then(|| (shifted, 1 << by))
        };
        let sum = if let Some(number) = self.small_constant(b) {
            Address::new(Base::Register(self.register(a)), number)
        } else if self.is_in_memory(b) || self.graph.bits(b).is_some() {
            return self.alu(&ADD, node, [a, b]);
        } else {
            let (base, (index, scale)) = match scaled(self, a) {
                Some(scaled) => (b, scaled),
                None => (a, scaled(self, b).unwrap_or((b, 1))),
            };
            Address::new(Base::Register(self.register(base)), 0).indexed(self.register(index), scale)
        };
        let result = self.own_register(node);
        self.load_address(result, self.size_of(node), sum);
    }

    fn and(&mut self, node: Value) {
        let [a, b] = self.commuted(self.args(node));
        let (code, from) = match self.graph.integer(b) {
            Some(0xff) => (Movzx_r32_rm8, Size::Byte),
            Some(0xffff) => (Movzx_r32_rm16, Size::Short),
            Some(0xffff_ffff) => (Mov_r32_rm32, Size::Int),
            _ => return self.alu(&AND, node, [a, b]),
        };
        let (result, input) = (self.own_register(node), self.input(a));
        self.convert(code, (result, Size::Int), (input, from));
    }

    /// Shifts and adds have a third of a multiplication's latency.
    pub(super) fn multiply(&mut self, result: VReg, size: Size, a: VReg, factor: i32) {
        let mut x = Instruction::default();
        match factor {
            1 => return self.convert(size.pick(MOVE), (result, size), (Input::Value(a), size)),
            2 | 3 | 5 | 9 => {
                self.load_address(result, size, Address::new(Base::Register(a), 0).indexed(a, factor as u8 - 1));
                return;
            }
            4.. if (factor as u32).is_power_of_two() => {
                let result = x.update(result, a).sized(size);
                x.op(size.pick(SHIFT_LEFT), [result, immediate(factor.ilog2())]);
            }
            7.. if (factor as u32 + 1).is_power_of_two() => {
                let (a, result) = (x.read(a).sized(size), x.write_early(result).sized(size));
                x.op(size.pick(MOVE), [result, a]);
                x.op(size.pick(SHIFT_LEFT), [result, immediate(factor.ilog2() + 1)]);
                x.op(size.pick(SUB.into_register), [result, a]);
            }
            _ => {
                let args = [x.write(result).sized(size), x.input(Input::Value(a), size), immediate(factor)];
                x.op(size.pick([Imul_r32_rm32_imm32, Imul_r64_rm64_imm32]), args);
            }
        }
        self.emit(x);
    }

    pub(super) fn scale(&mut self, node: Value, stride: u32) {
        let index = self.register(self.graph[node].args[0]);
        if let Some(product) = self.registers[node] {
            self.multiply(product, Size::Long, index, stride as i32);
        }
        if let Some(part) = self.indices[node] {
            self.multiply(part, Size::Long, index, stride as i32 / i32::from(address_scale(stride)));
        }
    }

    fn divide(&mut self, node: Value, wants_remainder: bool) {
        let ([dividend, divisor], size) = (self.args(node), self.size_of(node));
        let (wanted, unwanted) = (self.own_register(node), self.temporary(RegClass::Int));
        let (quotient, remainder) = if wants_remainder { (unwanted, wanted) } else { (wanted, unwanted) };
        let may_overflow = self.graph.range(dividend).may_be_negative() && self.graph.range(divisor).may_be_negative();
        let (minus_one, done) = (self.function.new_label(), self.function.new_label());

        let mut x = Instruction::default();
        x.read_in(self.register(dividend), RAX);
        let divisor = x.operand(Operand::reg_use_at_end(self.register(divisor))).sized(size);
        let (quotient, remainder) = (x.write_in(quotient, RAX), x.write_in(remainder, RDX));
        if may_overflow {
            CMP.with_constant(&mut x, size, divisor, -1);
            x.jump_if(Condition::EQUAL, minus_one);
        }
        x.op(size.pick([Cdq, Cqo]), []);
        x.op(size.pick([Idiv_rm32, Idiv_rm64]), [divisor]);
        if may_overflow {
            // The least integer divided by -1 wraps in Java, and traps in the processor.
            x.bind(done);
            x.piece(Piece::OutOfLine);
            x.bind(minus_one);
            x.op(size.pick(NEGATE), [quotient.sized(size)]);
            x.op(Xor_r32_rm32, [remainder.int(); 2]);
            x.jump(done);
        }
        self.emit(x);
    }

    fn multiply_high(&mut self, node: Value, codes: [Code; 2]) {
        let ([a, b], size, mut x) = (self.commuted(self.args(node)), self.size_of(node), Instruction::default());
        // A constant is loaded anyway, and so is best in the register that is lost.
        let [a, b] = if self.graph.bits(b).is_some() { [b, a] } else { [a, b] };
        x.read_in(self.register(a), RAX);
        let other = x.input(self.input(b), size);
        x.write_in(self.temporary(RegClass::Int), RAX);
        x.write_in(self.own_register(node), RDX);
        x.op(size.pick(codes), [other]);
        self.emit(x);
    }

    fn shift(&mut self, node: Value, op: BinaryOp) {
        let ([a, count], size, mut x) = (self.args(node), self.size_of(node), Instruction::default());
        let (by_constant, by_register) = match op {
            BinaryOp::Shl => (SHIFT_LEFT, [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64]),
            BinaryOp::Shr => ([Sar_rm32_imm8, Sar_rm64_imm8], [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64]),
            _ => ([Shr_rm32_imm8, Shr_rm64_imm8], [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64]),
        };
        let result = self.own_register(node);
        if let Some(count) = self.small_constant(count) {
            let result = x.update(result, self.register(a)).sized(size);
            x.op(size.pick(by_constant), [result, immediate(count & size.pick([31, 63]))]);
        } else {
            let (a, count) = (x.input(self.input(a), size), x.read(self.register(count)).sized(size));
            let result = x.write(result).sized(size);
            x.op(size.pick(by_register), [result, a, count]);
        }
        self.emit(x);
    }

    fn rotate(&mut self, node: Value) {
        let ([a, count], size, mut x) = (self.args(node), self.size_of(node), Instruction::default());
        let result = self.own_register(node);
        if let Some(count) = self.small_constant(count) {
            let rightwards = immediate(count.wrapping_neg() & size.pick([31, 63]));
            let args = [x.write(result).sized(size), x.input(self.input(a), size), rightwards];
            x.op(size.pick([VEX_Rorx_r32_rm32_imm8, VEX_Rorx_r64_rm64_imm8]), args);
        } else {
            // The count is copied, in case it is also the number.
            let (count, copy) = (self.input(count), self.temporary(RegClass::Int));
            self.convert(Mov_r32_rm32, (copy, Size::Int), (count, Size::Int));
            let result = x.update(result, self.register(a)).sized(size);
            let count = x.read_in(copy, RCX).byte();
            x.op(size.pick([Rol_rm32_CL, Rol_rm64_CL]), [result, count]);
        }
        self.emit(x);
    }

    /// The first operand, unless it compares to the second as `yields` says.
    fn extreme(&mut self, node: Value, yields: Condition) {
        let ([a, b], size, mut x) = (self.commuted(self.args(node)), self.size_of(node), Instruction::default());
        let result = x.update(self.own_register(node), self.register(a)).sized(size);
        let other = x.input(Input::Value(self.register(b)), size);
        x.op(size.pick(CMP.into_register), [result, other]);
        x.op(move_if(yields, size), [result, other]);
        self.emit(x);
    }

    fn three_way(&mut self, node: Value) {
        let ([a, b], mut x) = (self.args(node), Instruction::default());
        let size = self.size_of(a);
        let args = [x.read(self.register(a)).sized(size), x.input(self.input(b), size)];
        let (result, less) = (x.write(self.own_register(node)), x.write(self.temporary(RegClass::Int)));
        x.op(size.pick(CMP.into_register), args);
        x.op(Setg_rm8, [result.byte()]);
        x.op(Setl_rm8, [less.byte()]);
        x.op(Sub_r8_rm8, [result.byte(), less.byte()]);
        x.op(Movsx_r32_rm8, [result.int(), result.byte()]);
        self.emit(x);
    }
}
