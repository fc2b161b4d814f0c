//! Vectors of integers, and moving between lanes.

use iced_x86::Code::{self, *};
use regalloc2::{RegClass, VReg};

use super::Selector;
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::backend::instruction::{Arg, Input, Instruction, immediate};
use crate::jit::backend::registers::Size;
use crate::jit::ir::{Test, Value};
use crate::layout::Kind;

/// The bytes of one lane.
pub fn lane_bytes(kind: Kind) -> u32 {
    if matches!(kind, Kind::Int | Kind::Float) { 4 } else { 8 }
}

/// A vector that repeats the given lanes.
pub fn repeated(kind: Kind, lanes: &[u64]) -> u128 {
    let bits = lane_bytes(kind) * u8::BITS;
    let mut vector = 0;
    for (shift, &lane) in (0..u128::BITS).step_by(bits as usize).zip(lanes.iter().cycle()) {
        vector |= (u128::from(lane) & ((1 << bits) - 1)) << shift;
    }
    vector
}

/// The operations that do not care where lanes end.
fn bitwise(op: BinaryOp) -> Option<Code> {
    match op {
        BinaryOp::And => Some(VEX_Vpand_xmm_xmm_xmmm128),
        BinaryOp::Or => Some(VEX_Vpor_xmm_xmm_xmmm128),
        BinaryOp::Xor => Some(VEX_Vpxor_xmm_xmm_xmmm128),
        _ => None,
    }
}

const SUBTRACT: [Code; 2] = [VEX_Vpsubd_xmm_xmm_xmmm128, VEX_Vpsubq_xmm_xmm_xmmm128];
const IS_GREATER: [Code; 2] = [VEX_Vpcmpgtd_xmm_xmm_xmmm128, VEX_Vpcmpgtq_xmm_xmm_xmmm128];
const XOR: Code = VEX_Vpxor_xmm_xmm_xmmm128;

impl Selector<'_> {
    fn scratch_vector(&mut self, x: &mut Instruction) -> Arg {
        x.write_early(self.temporary(RegClass::Float)).xmm()
    }

    pub(super) fn lanes_unary(&mut self, node: Value, op: UnaryOp) {
        let (operand, mut x) = (self.graph[node].args[0], Instruction::default());
        let lane = Size::of(self.graph[operand].kind);
        let (numbers, result) = (x.read(self.register(operand)).xmm(), x.write_early(self.own_register(node)).xmm());
        match (op, lane) {
            (UnaryOp::Reinterpret, _) => x.op(VEX_Vmovaps_xmm_xmmm128, [result, numbers]),
            (UnaryOp::ToFloat, Size::Int) => x.op(VEX_Vcvtdq2ps_xmm_xmmm128, [result, numbers]),
            (UnaryOp::Abs, Size::Int) => x.op(VEX_Vpabsd_xmm_xmmm128, [result, numbers]),
            (UnaryOp::Neg | UnaryOp::Abs, _) => {
                x.op(XOR, [result; 3]);
                x.op(lane.pick(SUBTRACT), [result, result, numbers]);
                if op == UnaryOp::Abs {
                    x.op(VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, [result, numbers, result, numbers]);
                }
            }
            _ => unreachable!("{op:?} has no form for lanes of {lane:?}"),
        }
        self.emit(x);
    }

    pub(super) fn lanes_binary(&mut self, node: Value, op: BinaryOp) {
        let (args, lane) = (self.args(node), Size::of(self.graph[node].kind));
        let code = match (op, lane) {
            (BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr, _) => return self.shift_lanes(node, op, lane),
            (BinaryOp::Sub, _) => return self.three_address(lane.pick(SUBTRACT), node, args),
            (BinaryOp::Mul, Size::Long) => return self.multiply_longs(node),
            (BinaryOp::Min | BinaryOp::Max, Size::Long) => return self.extreme_longs(node, op),
            (BinaryOp::Add, _) => lane.pick([VEX_Vpaddd_xmm_xmm_xmmm128, VEX_Vpaddq_xmm_xmm_xmmm128]),
            (BinaryOp::Mul, _) => VEX_Vpmulld_xmm_xmm_xmmm128,
            (BinaryOp::Min, _) => VEX_Vpminsd_xmm_xmm_xmmm128,
            (BinaryOp::Max, _) => VEX_Vpmaxsd_xmm_xmm_xmmm128,
            _ => bitwise(op).unwrap_or_else(|| unreachable!("{op:?} has no form for lanes")),
        };
        self.three_address(code, node, self.commuted(args));
    }

    pub(super) fn in_halves(&mut self, node: Value, op: BinaryOp) {
        let code = match op {
            BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UnsignedShr => return self.shift_lanes(node, op, Size::Short),
            BinaryOp::Sub => return self.three_address(VEX_Vpsubw_xmm_xmm_xmmm128, node, self.args(node)),
            BinaryOp::Add => VEX_Vpaddw_xmm_xmm_xmmm128,
            BinaryOp::Mul => VEX_Vpmullw_xmm_xmm_xmmm128,
            _ => bitwise(op).unwrap_or_else(|| unreachable!("{op:?} has no form for halves")),
        };
        self.three_address(code, node, self.commuted(self.args(node)));
    }

    /// All lanes move by one count, of which only the low bits count.
    fn shift_lanes(&mut self, node: Value, op: BinaryOp, lane: Size) {
        let [numbers, count] = self.args(node);
        let mask = if lane == Size::Short { 15 } else { lane.pick([31, 63]) };
        let [by_constant, by_register] = match (op, lane) {
            (BinaryOp::Shl, Size::Short) => [VEX_Vpsllw_xmm_xmm_imm8, VEX_Vpsllw_xmm_xmm_xmmm128],
            (BinaryOp::Shl, Size::Int) => [VEX_Vpslld_xmm_xmm_imm8, VEX_Vpslld_xmm_xmm_xmmm128],
            (BinaryOp::Shl, _) => [VEX_Vpsllq_xmm_xmm_imm8, VEX_Vpsllq_xmm_xmm_xmmm128],
            (BinaryOp::Shr, Size::Short) => [VEX_Vpsraw_xmm_xmm_imm8, VEX_Vpsraw_xmm_xmm_xmmm128],
            (BinaryOp::Shr, Size::Int) => [VEX_Vpsrad_xmm_xmm_imm8, VEX_Vpsrad_xmm_xmm_xmmm128],
            (_, Size::Short) => [VEX_Vpsrlw_xmm_xmm_imm8, VEX_Vpsrlw_xmm_xmm_xmmm128],
            (_, Size::Int) => [VEX_Vpsrld_xmm_xmm_imm8, VEX_Vpsrld_xmm_xmm_xmmm128],
            (_, _) => [VEX_Vpsrlq_xmm_xmm_imm8, VEX_Vpsrlq_xmm_xmm_xmmm128],
        };
        let mut x = Instruction::default();
        let numbers = x.read(self.register(numbers)).xmm();
        let (code, count) = match self.small_constant(count) {
            Some(count) => (by_constant, immediate(count & mask)),
            None => {
                let (count, in_vector) = (x.read(self.register(count)).int(), self.scratch_vector(&mut x));
                x.op(VEX_Vmovd_xmm_rm32, [in_vector, count]);
                x.op(VEX_Vpand_xmm_xmm_xmmm128, [in_vector, in_vector, self.constant(mask as u128)]);
                (by_register, in_vector)
            }
        };
        if (op, lane) == (BinaryOp::Shr, Size::Long) {
            // Longs have no signed shift. Negative ones are complemented before the unsigned shift, and after it.
            let (signs, result) = (self.scratch_vector(&mut x), x.write_early(self.own_register(node)).xmm());
            x.op(XOR, [signs; 3]);
            x.op(lane.pick(IS_GREATER), [signs, signs, numbers]);
            x.op(XOR, [result, numbers, signs]);
            x.op(code, [result, result, count]);
            x.op(XOR, [result, result, signs]);
        } else {
            let result = x.write(self.own_register(node)).xmm();
            x.op(code, [result, numbers, count]);
        }
        self.emit(x);
    }

    /// From the products of their halves.
    fn multiply_longs(&mut self, node: Value) {
        let mut x = Instruction::default();
        let [a, b] = self.args(node).map(|arg| x.read(self.register(arg)).xmm());
        let (result, part) = (x.write_early(self.own_register(node)).xmm(), self.scratch_vector(&mut x));
        for (product, high, low) in [(result, a, b), (part, b, a)] {
            x.op(VEX_Vpsrlq_xmm_xmm_imm8, [product, high, immediate(32)]);
            x.op(VEX_Vpmuludq_xmm_xmm_xmmm128, [product, product, low]);
        }
        x.op(VEX_Vpaddq_xmm_xmm_xmmm128, [result, result, part]);
        x.op(VEX_Vpsllq_xmm_xmm_imm8, [result, result, immediate(32)]);
        x.op(VEX_Vpmuludq_xmm_xmm_xmmm128, [part, a, b]);
        x.op(VEX_Vpaddq_xmm_xmm_xmmm128, [result, result, part]);
        self.emit(x);
    }

    fn extreme_longs(&mut self, node: Value, op: BinaryOp) {
        let mut x = Instruction::default();
        let [a, b] = self.args(node).map(|arg| x.read(self.register(arg)).xmm());
        let result = x.write_early(self.own_register(node)).xmm();
        x.op(Size::Long.pick(IS_GREATER), if op == BinaryOp::Min { [result, a, b] } else { [result, b, a] });
        x.op(VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, [result, a, b, result]);
        self.emit(x);
    }

    pub(super) fn lanes_compare(&mut self, node: Value, test: Test) {
        let [a, b] = self.args(node);
        let (kind, lane) = (self.graph[a].kind, Size::of(self.graph[a].kind));
        match test {
            _ if kind.is_floating() => {
                let mask = self.own_register(node);
                self.float_mask(mask, test, [a, b]);
            }
            Test::Equal => {
                self.three_address(
                    lane.pick([VEX_Vpcmpeqd_xmm_xmm_xmmm128, VEX_Vpcmpeqq_xmm_xmm_xmmm128]),
                    node,
                    [a, b],
                );
            }
            Test::Less => self.three_address(lane.pick(IS_GREATER), node, [b, a]),
            Test::Below => {
                let (signs, mut x) =
                    (self.constant(repeated(kind, &[lane.pick([1 << 31, 1 << 63])])), Instruction::default());
                let [a, b] = [a, b].map(|arg| x.read(self.register(arg)).xmm());
                let (result, other) = (x.write_early(self.own_register(node)).xmm(), self.scratch_vector(&mut x));
                x.op(XOR, [other, a, signs]);
                x.op(XOR, [result, b, signs]);
                x.op(lane.pick(IS_GREATER), [result, result, other]);
                self.emit(x);
            }
            Test::LessOrEqual => unreachable!("integers test for the opposite"),
        }
    }

    pub(super) fn lanes_select(&mut self, node: Value) {
        let (args, mut x) = (&self.graph[node].args, Instruction::default());
        let [mask, yes, no] = [0, 1, 2].map(|index| x.read(self.register(args[index])).xmm());
        let result = x.write(self.own_register(node)).xmm();
        x.op(VEX_Vblendvps_xmm_xmm_xmmm128_xmm, [result, no, yes, mask]);
        self.emit(x);
    }

    pub(super) fn pack(&mut self, node: Value) {
        let (lanes, kind, mut x) = (&self.graph[node].args, self.graph[node].kind, Instruction::default());
        let (result, size) = (self.own_register(node), Size::of(kind));
        if let (&[only], true) = (&lanes[..], kind.is_floating()) {
            let code = if kind == Kind::Float { VEX_Vbroadcastss_xmm_xmm } else { VEX_Vmovddup_xmm_xmmm64 };
            let input =
                if kind == Kind::Float { x.read(self.register(only)).xmm() } else { x.input(self.input(only), size) };
            let result = x.write(result).xmm();
            x.op(code, [result, input]);
            return self.emit(x);
        }
        let repeats_pair = lanes.len() == 4 && lanes[..2] == lanes[2..];
        let lanes = if repeats_pair { &lanes[..2] } else { &lanes[..] };
        let lanes: Vec<Arg> = lanes.iter().map(|&lane| x.read(self.register(lane)).sized(size)).collect();
        let result = if lanes.len() > 2 { x.write_early(result) } else { x.write(result) }.xmm();
        let mut so_far = lanes[0];
        if !kind.is_floating() {
            x.op(size.pick([VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64]), [result, lanes[0]]);
            so_far = result;
        }
        if lanes.len() == 1 {
            x.op(size.pick([VEX_Vpbroadcastd_xmm_xmmm32, VEX_Vpbroadcastq_xmm_xmmm64]), [result, result]);
        }
        for (index, &lane) in (1..).zip(&lanes[1..]) {
            match kind {
                Kind::Double => x.op(VEX_Vunpcklpd_xmm_xmm_xmmm128, [result, so_far, lane]),
                Kind::Float => x.op(VEX_Vinsertps_xmm_xmm_xmmm32_imm8, [result, so_far, lane, immediate(index << 4)]),
                _ => {
                    let code = size.pick([VEX_Vpinsrd_xmm_xmm_rm32_imm8, VEX_Vpinsrq_xmm_xmm_rm64_imm8]);
                    x.op(code, [result, so_far, lane, immediate(index)]);
                }
            }
            so_far = result;
        }
        if repeats_pair {
            x.op(VEX_Vmovddup_xmm_xmmm64, [result, result]);
        }
        self.emit(x);
    }

    pub(super) fn shuffle(&mut self, node: Value, [low, high]: [u8; 2]) {
        let (result, input) = (self.own_register(node), self.input(self.graph[node].args[0]));
        self.pick_ints(result, input, [2 * low, 2 * low + 1, 2 * high, 2 * high + 1]);
    }

    fn pick_ints(&mut self, result: VReg, vector: Input, picks: [u8; 4]) {
        let order = picks.iter().rev().fold(0, |order, pick| order << 2 | pick);
        let mut x = Instruction::default();
        let args = [x.write(result).xmm(), x.input(vector, Size::Xmm), immediate(order)];
        x.op(VEX_Vpshufd_xmm_xmmm128_imm8, args);
        self.emit(x);
    }

    /// A register with one lane of a vector.
    pub(super) fn lane(&mut self, node: Value, index: u8) -> VReg {
        let (vector, kind) = (self.register(self.graph[node].args[0]), self.graph[node].kind);
        if kind.is_floating() && index == 0 {
            return vector;
        }
        let result = self.register_like(node, false);
        match kind {
            Kind::Float => self.pick_ints(result, Input::Value(vector), [index; 4]),
            Kind::Double => self.pick_ints(result, Input::Value(vector), [2, 3, 2, 3]),
            _ => {
                let (size, mut x) = (Size::of(kind), Instruction::default());
                let args = [x.write(result).sized(size), x.read(vector).xmm(), immediate(index)];
                x.op(size.pick([VEX_Vpextrd_rm32_xmm_imm8, VEX_Vpextrq_rm64_xmm_imm8]), args);
                self.emit(x);
            }
        }
        result
    }
}
