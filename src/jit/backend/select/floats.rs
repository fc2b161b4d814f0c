//! Arithmetic on floats and doubles, alone or in the lanes of a vector.

use iced_x86::Code::{self, *};
use regalloc2::{RegClass, VReg};

use super::Selector;
use super::integers::CMP;
use super::vectors::repeated;
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::backend::assembler::Condition;
use crate::jit::backend::instruction::{Arg, Input, Instruction, Piece, immediate};
use crate::jit::backend::registers::Size;
use crate::jit::ir::{Test, Value};
use crate::layout::Kind;

/// An operation on a float, a double, a vector of floats and a vector of doubles.
type Forms = [Code; 4];

#[rustfmt::skip]
mod forms {
    use super::*;

    pub const ADD: Forms = [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64, VEX_Vaddps_xmm_xmm_xmmm128, VEX_Vaddpd_xmm_xmm_xmmm128];
    pub const SUB: Forms = [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64, VEX_Vsubps_xmm_xmm_xmmm128, VEX_Vsubpd_xmm_xmm_xmmm128];
    pub const MUL: Forms = [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64, VEX_Vmulps_xmm_xmm_xmmm128, VEX_Vmulpd_xmm_xmm_xmmm128];
    pub const DIV: Forms = [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64, VEX_Vdivps_xmm_xmm_xmmm128, VEX_Vdivpd_xmm_xmm_xmmm128];
    pub const MIN: Forms = [VEX_Vminss_xmm_xmm_xmmm32, VEX_Vminsd_xmm_xmm_xmmm64, VEX_Vminps_xmm_xmm_xmmm128, VEX_Vminpd_xmm_xmm_xmmm128];
    pub const MAX: Forms = [VEX_Vmaxss_xmm_xmm_xmmm32, VEX_Vmaxsd_xmm_xmm_xmmm64, VEX_Vmaxps_xmm_xmm_xmmm128, VEX_Vmaxpd_xmm_xmm_xmmm128];
    pub const SQRT: Forms = [VEX_Vsqrtss_xmm_xmm_xmmm32, VEX_Vsqrtsd_xmm_xmm_xmmm64, VEX_Vsqrtps_xmm_xmmm128, VEX_Vsqrtpd_xmm_xmmm128];
    pub const ROUND: Forms = [VEX_Vroundss_xmm_xmm_xmmm32_imm8, VEX_Vroundsd_xmm_xmm_xmmm64_imm8, VEX_Vroundps_xmm_xmmm128_imm8, VEX_Vroundpd_xmm_xmmm128_imm8];
    pub const COMPARE: Forms = [VEX_Vcmpss_xmm_xmm_xmmm32_imm8, VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, VEX_Vcmpps_xmm_xmm_xmmm128_imm8, VEX_Vcmppd_xmm_xmm_xmmm128_imm8];
    pub const BLEND: Forms = [VEX_Vblendvps_xmm_xmm_xmmm128_xmm, VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, VEX_Vblendvps_xmm_xmm_xmmm128_xmm, VEX_Vblendvpd_xmm_xmm_xmmm128_xmm];
}

/// What `COMPARE` tests for, as its last operand.
mod predicate {
    pub const EQUAL: i32 = 0;
    pub const LESS: i32 = 1;
    pub const LESS_OR_EQUAL: i32 = 2;
    pub const UNORDERED: i32 = 3;
    pub const ORDERED: i32 = 7;
    pub const GREATER_OR_EQUAL: i32 = 13;
}

impl Selector<'_> {
    /// The form of an operation for operands like this one.
    fn form(&self, operand: Value, forms: Forms) -> Code {
        let node = &self.graph[operand];
        forms[usize::from(node.kind == Kind::Double) + 2 * usize::from(node.is_vector)]
    }

    pub(super) fn float_unary(&mut self, node: Value, op: UnaryOp) {
        let (operand, is_vector) = (self.graph[node].args[0], self.graph[node].is_vector);
        let kind = self.graph[operand].kind;
        let sign = repeated(kind, &[if kind == Kind::Double { 1 << 63 } else { 1 << 31 }]);
        let mut x = Instruction::default();
        let (number, result) = (x.read(self.register(operand)).xmm(), self.own_register(node));
        // A scalar form takes its upper lanes from an operand of their own, which had best be one that is ready.
        let rounding = |x: &mut Instruction, code: Code, mode: i32| {
            let result = x.write(result).xmm();
            match is_vector {
                true => x.op(code, [result, number, immediate(mode)]),
                false => x.op(code, [result, number, number, immediate(mode)]),
            }
        };
        match op {
            UnaryOp::Rint => rounding(&mut x, self.form(operand, forms::ROUND), 0b1000),
            UnaryOp::Floor => rounding(&mut x, self.form(operand, forms::ROUND), 0b1001),
            UnaryOp::Ceil => rounding(&mut x, self.form(operand, forms::ROUND), 0b1010),
            UnaryOp::ToInt if is_vector => self.truncate_lanes(&mut x, node, number),
            UnaryOp::ToInt | UnaryOp::ToLong => self.truncate(&mut x, node, number),
            UnaryOp::Reinterpret if !is_vector => {
                let size = Size::of(self.graph[node].kind);
                let result = x.write(result).sized(size);
                x.op(size.pick([VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm]), [result, number]);
            }
            _ => {
                let result = x.write(result).xmm();
                match op {
                    UnaryOp::Reinterpret => x.op(VEX_Vmovaps_xmm_xmmm128, [result, number]),
                    UnaryOp::Neg => x.op(VEX_Vxorps_xmm_xmm_xmmm128, [result, number, self.constant(sign)]),
                    UnaryOp::Abs => x.op(VEX_Vandps_xmm_xmm_xmmm128, [result, number, self.constant(!sign)]),
                    UnaryOp::Sqrt if is_vector => x.op(self.form(operand, forms::SQRT), [result, number]),
                    UnaryOp::Sqrt => x.op(self.form(operand, forms::SQRT), [result, number, number]),
                    UnaryOp::ToFloat => x.op(VEX_Vcvtsd2ss_xmm_xmm_xmmm64, [result, number, number]),
                    UnaryOp::ToDouble => x.op(VEX_Vcvtss2sd_xmm_xmm_xmmm32, [result, number, number]),
                    _ => unreachable!("{op:?} of {kind:?}"),
                }
            }
        }
        self.emit(x);
    }

    /// The processor gives the least integer for all that does not fit, where Java wants the nearest, or 0 for NaN.
    fn truncate(&mut self, x: &mut Instruction, node: Value, number: Arg) {
        let (size, is_double) =
            (Size::of(self.graph[node].kind), self.graph[self.graph[node].args[0]].kind == Kind::Double);
        let (convert, signs) = match is_double {
            true => ([VEX_Vcvttsd2si_r32_xmmm64, VEX_Vcvttsd2si_r64_xmmm64], VEX_Vmovmskpd_r32_xmm),
            false => ([VEX_Vcvttss2si_r32_xmmm32, VEX_Vcvttss2si_r64_xmmm32], VEX_Vmovmskps_r32_xmm),
        };
        let (outside, done) = (self.function.new_label(), self.function.new_label());
        let result = x.write(self.own_register(node));
        x.op(size.pick(convert), [result.sized(size), number]);
        CMP.with_constant(x, size, result.sized(size), 1);
        x.jump_if(Condition::OVERFLOW, outside);
        x.bind(done);

        x.piece(Piece::OutOfLine);
        x.bind(outside);
        x.op(Xor_r32_rm32, [result.int(); 2]);
        x.op(ordering(is_double), [number; 2]);
        x.jump_if(Condition::UNORDERED, done);
        // The sign, less one, with its top bit flipped.
        x.op(signs, [result.int(), number]);
        x.op(And_rm32_imm8, [result.int(), immediate(1)]);
        x.op(size.pick([Dec_rm32, Dec_rm64]), [result.sized(size)]);
        x.op(size.pick([Btc_rm32_imm8, Btc_rm64_imm8]), [result.sized(size), immediate(size.pick([31, 63]))]);
        x.jump(done);
    }

    fn truncate_lanes(&mut self, x: &mut Instruction, node: Value, numbers: Arg) {
        let limit = self.constant(repeated(Kind::Float, &[2_147_483_648_f32.to_bits().into()]));
        let result = x.write_early(self.own_register(node)).xmm();
        let mask = x.write_early(self.temporary(RegClass::Float)).xmm();
        x.op(VEX_Vcvttps2dq_xmm_xmmm128, [result, numbers]);
        x.op(VEX_Vcmpps_xmm_xmm_xmmm128_imm8, [mask, numbers, limit, immediate(predicate::GREATER_OR_EQUAL)]);
        x.op(VEX_Vpxor_xmm_xmm_xmmm128, [result, result, mask]);
        x.op(VEX_Vcmpps_xmm_xmm_xmmm128_imm8, [mask, numbers, numbers, immediate(predicate::ORDERED)]);
        x.op(VEX_Vpand_xmm_xmm_xmmm128, [result, result, mask]);
    }

    pub(super) fn float_binary(&mut self, node: Value, op: BinaryOp) {
        // Of two NaNs the first gives the result its payload, so operands change places only to reach memory.
        let [a, b] = self.args(node);
        let swapped =
            if self.graph.bits(a).is_some() || self.is_in_memory(a) && !self.is_in_memory(b) { [b, a] } else { [a, b] };
        match op {
            BinaryOp::Add => self.three_address(self.form(a, forms::ADD), node, swapped),
            BinaryOp::Mul => self.three_address(self.form(a, forms::MUL), node, swapped),
            BinaryOp::Sub => self.three_address(self.form(a, forms::SUB), node, [a, b]),
            BinaryOp::Div => self.three_address(self.form(a, forms::DIV), node, [a, b]),
            BinaryOp::Min => self.float_extreme(node, forms::MIN, VEX_Vorps_xmm_xmm_xmmm128),
            BinaryOp::Max => self.float_extreme(node, forms::MAX, VEX_Vandps_xmm_xmm_xmmm128),
            BinaryOp::Compare => self.float_three_way(node, [a, b], false),
            BinaryOp::CompareNanGreater => self.float_three_way(node, [b, a], true),
            _ => unreachable!("{op:?} of floating point"),
        }
    }

    pub(super) fn three_address(&mut self, code: Code, node: Value, [a, b]: [Value; 2]) {
        let mut x = Instruction::default();
        let args =
            [x.write(self.own_register(node)).xmm(), x.read(self.register(a)).xmm(), x.input(self.input(b), Size::Xmm)];
        x.op(code, args);
        self.emit(x);
    }

    /// The processor takes its second operand for a tie or a NaN. Both orders, `combined`, give the right zero.
    fn float_extreme(&mut self, node: Value, extreme: Forms, combined: Code) {
        let (args, mut x) = (self.args(node), Instruction::default());
        let [a, b] = args.map(|arg| x.read(self.register(arg)).xmm());
        let result = x.write_early(self.own_register(node)).xmm();
        let other = x.write_early(self.temporary(RegClass::Float)).xmm();
        x.op(self.form(node, extreme), [result, a, b]);
        x.op(self.form(node, extreme), [other, b, a]);
        x.op(combined, [result, result, other]);
        // A sum passes a NaN on.
        if self.graph[node].is_vector {
            let is_nan = x.write_early(self.temporary(RegClass::Float)).xmm();
            x.op(self.form(node, forms::COMPARE), [is_nan, a, b, immediate(predicate::UNORDERED)]);
            x.op(self.form(node, forms::ADD), [other, a, b]);
            x.op(self.form(node, forms::BLEND), [result, result, other, is_nan]);
        } else {
            let [has_nan, done] = [(); 2].map(|()| self.function.new_label());
            x.op(ordering(self.graph[node].kind == Kind::Double), [a, b]);
            x.jump_if(Condition::UNORDERED, has_nan);
            x.bind(done);
            x.piece(Piece::OutOfLine);
            x.bind(has_nan);
            x.op(self.form(node, forms::ADD), [result, a, b]);
            x.jump(done);
        }
        self.emit(x);
    }

    fn float_three_way(&mut self, node: Value, [a, b]: [Value; 2], is_negated: bool) {
        let mut x = Instruction::default();
        self.order_floats(&mut x, [a, b]);
        let result = x.write(self.own_register(node));
        x.op(Seta_rm8, [result.byte()]);
        x.op(Movzx_r32_rm8, [result.int(), result.byte()]);
        // The carry is set for less, and for NaN.
        x.op(Sbb_rm32_imm8, [result.int(), immediate(0)]);
        if is_negated {
            x.op(Neg_rm32, [result.int()]);
        }
        self.emit(x);
    }

    /// Sets the flags as an unsigned comparison would, with NaN below everything.
    fn order_floats(&mut self, x: &mut Instruction, [a, b]: [Value; 2]) {
        let args = [x.read(self.register(a)).xmm(), x.input(self.input(b), Size::Xmm)];
        x.op(ordering(self.graph[a].kind == Kind::Double), args);
    }

    pub(super) fn float_condition(&mut self, x: &mut Instruction, test: Test, [a, b]: [Value; 2]) -> Condition {
        if test != Test::Equal {
            self.order_floats(x, [b, a]);
            return if test == Test::LessOrEqual { !Condition::BELOW } else { Condition::ABOVE };
        }
        // Equality would take two flags, since NaN sets the one for equal.
        let (mask, bits) = (self.temporary(RegClass::Float), self.temporary(RegClass::Int));
        self.float_mask(mask, test, [a, b]);
        let mut moving = Instruction::default();
        let args = [moving.write(bits).int(), moving.read(mask).xmm()];
        moving.op(VEX_Vmovd_rm32_xmm, args);
        self.emit(moving);
        let bits = x.input(Input::Value(bits), Size::Int);
        CMP.with_constant(x, Size::Int, bits, 0);
        !Condition::EQUAL
    }

    /// All ones where a test holds.
    pub(super) fn float_mask(&mut self, mask: VReg, test: Test, [a, b]: [Value; 2]) {
        let predicate = match test {
            Test::Equal => predicate::EQUAL,
            Test::Less | Test::Below => predicate::LESS,
            Test::LessOrEqual => predicate::LESS_OR_EQUAL,
        };
        let mut x = Instruction::default();
        let args = [
            x.write(mask).xmm(),
            x.read(self.register(a)).xmm(),
            x.input(self.input(b), Size::Xmm),
            immediate(predicate),
        ];
        x.op(self.form(a, forms::COMPARE), args);
        self.emit(x);
    }
}

fn ordering(is_double: bool) -> Code {
    if is_double { VEX_Vucomisd_xmm_xmmm64 } else { VEX_Vucomiss_xmm_xmmm32 }
}
