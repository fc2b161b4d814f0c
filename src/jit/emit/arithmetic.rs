//! Numbers and comparisons, for scalars and for each lane of a vector.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, InstructionData, MemFlagsData, types};

use super::{Emitter, scalar_type};
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Op, Test, Value};
use crate::layout::Kind;

impl Emitter<'_> {
    /// Something that is not 0 when the value is not.
    pub(super) fn condition(&mut self, value: Value) -> ir::Value {
        let Op::Compare(test) = self.graph[value].op else { return self.value(value) };
        let args = &self.graph[value].args;
        let (a, b) = (self.value(args[0]), self.value(args[1]));
        let (integer, float) = match test {
            Test::Equal => (IntCC::Equal, FloatCC::Equal),
            Test::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Test::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
            Test::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        };
        match self.graph[args[0]].kind.is_floating() {
            true => self.builder.ins().fcmp(float, a, b),
            false => self.builder.ins().icmp(integer, a, b),
        }
    }

    pub(super) fn negate(&mut self, condition: ir::Value) -> ir::Value {
        let dfg = &self.builder.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args, .. }) => {
                self.builder.ins().icmp(cond.complement(), args[0], args[1])
            }
            Some(InstructionData::FloatCompare { cond, args, .. }) => {
                self.builder.ins().fcmp(cond.complement(), args[0], args[1])
            }
            _ => self.builder.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    pub(super) fn arithmetic(&mut self, node: Value) -> ir::Value {
        let (data, result) = (&self.graph[node], self.type_of(node));
        if data.is_vector && !matches!(data.op, Op::Unary(_) | Op::Binary(_)) {
            return self.vector_operation(node);
        } else if data.op == Op::Select {
            let (condition, yes, no) =
                (self.condition(data.args[0]), self.value(data.args[1]), self.value(data.args[2]));
            return self.builder.ins().select(condition, yes, no);
        }
        let (args, operand) = (self.values_of(&data.args), self.graph[data.args[0]].kind);
        match data.op {
            Op::Unary(op) if operand.is_floating() => self.float_unary(op, operand, result, args[0]),
            Op::Unary(op) => self.integer_unary(op, operand, result, args[0]),
            Op::Binary(op) if operand.is_floating() => self.float_binary(op, args[0], args[1]),
            Op::Binary(op) => self.integer_binary(op, &data.args, args[0], args[1]),
            Op::Scale(stride) => {
                let index = self.builder.ins().uextend(types::I64, args[0]);
                self.multiply(index, stride.into())
            }
            op => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// Shifts and adds have a third of a multiplication's latency.
    pub(super) fn multiply(&mut self, x: ir::Value, factor: i64) -> ir::Value {
        let mut shifted = |by: u32| self.builder.ins().ishl_imm_u(x, i64::from(by));
        match factor as u64 {
            1 => x,
            n if n.is_power_of_two() => shifted(n.ilog2()),
            n @ (3 | 5 | 9) => {
                let most = shifted(n.ilog2());
                self.builder.ins().iadd(x, most)
            }
            n @ 7..=0x3fff_ffff if (n + 1).is_power_of_two() => {
                let more = shifted(n.ilog2() + 1);
                self.builder.ins().isub(more, x)
            }
            _ => self.builder.ins().imul_imm_s(x, factor),
        }
    }

    fn integer_unary(&mut self, op: UnaryOp, operand: Kind, result: ir::Type, x: ir::Value) -> ir::Value {
        let ins = self.builder.ins();
        let counted = match op {
            UnaryOp::Neg => return ins.ineg(x),
            UnaryOp::Abs => return ins.iabs(x),
            UnaryOp::ReverseBytes => return ins.bswap(x),
            UnaryOp::ToInt => return ins.ireduce(result, x),
            UnaryOp::ToLong => return ins.sextend(result, x),
            UnaryOp::ToFloat | UnaryOp::ToDouble => return ins.fcvt_from_sint(result, x),
            UnaryOp::Reinterpret => return ins.bitcast(result, MemFlagsData::new(), x),
            UnaryOp::ToBoolean => return ins.band_imm_u(x, 1),
            UnaryOp::ToChar => return ins.band_imm_u(x, 0xffff),
            UnaryOp::ToByte | UnaryOp::ToShort => {
                let narrow = ins.ireduce(if op == UnaryOp::ToByte { types::I8 } else { types::I16 }, x);
                return self.builder.ins().sextend(result, narrow);
            }
            UnaryOp::LeadingZeros => ins.clz(x),
            UnaryOp::TrailingZeros => ins.ctz(x),
            UnaryOp::BitCount => ins.popcnt(x),
            _ => unreachable!("{op:?} of {operand:?}"),
        };
        if operand == Kind::Long { self.builder.ins().ireduce(result, counted) } else { counted }
    }

    fn float_unary(&mut self, op: UnaryOp, operand: Kind, result: ir::Type, x: ir::Value) -> ir::Value {
        let ins = self.builder.ins();
        match op {
            UnaryOp::Neg => ins.fneg(x),
            UnaryOp::Abs => ins.fabs(x),
            UnaryOp::Sqrt => ins.sqrt(x),
            UnaryOp::Floor => ins.floor(x),
            UnaryOp::Ceil => ins.ceil(x),
            UnaryOp::Rint => ins.nearest(x),
            UnaryOp::ToInt | UnaryOp::ToLong => ins.fcvt_to_sint_sat(result, x),
            UnaryOp::ToFloat => ins.fdemote(result, x),
            UnaryOp::ToDouble => ins.fpromote(result, x),
            UnaryOp::Reinterpret => ins.bitcast(result, MemFlagsData::new(), x),
            _ => unreachable!("{op:?} of {operand:?}"),
        }
    }

    fn float_binary(&mut self, op: BinaryOp, a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.builder.ins();
        let (greater, less) = match op {
            BinaryOp::Add => return ins.fadd(a, b),
            BinaryOp::Sub => return ins.fsub(a, b),
            BinaryOp::Mul => return ins.fmul(a, b),
            BinaryOp::Div => return ins.fdiv(a, b),
            BinaryOp::Min => return ins.fmin(a, b),
            BinaryOp::Max => return ins.fmax(a, b),
            BinaryOp::Compare => (FloatCC::GreaterThan, FloatCC::UnorderedOrLessThan),
            BinaryOp::CompareNanGreater => (FloatCC::UnorderedOrGreaterThan, FloatCC::LessThan),
            _ => unreachable!("{op:?} of floating point"),
        };
        let outcomes = [greater, less].map(|test| self.builder.ins().fcmp(test, a, b));
        self.three_way(outcomes)
    }

    fn three_way(&mut self, outcomes: [ir::Value; 2]) -> ir::Value {
        let [greater, less] = outcomes.map(|outcome| self.builder.ins().uextend(types::I32, outcome));
        self.builder.ins().isub(greater, less)
    }

    pub(super) fn integer_binary(&mut self, op: BinaryOp, operands: &[Value], a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.builder.ins();
        match (op, self.graph.integer(operands[1])) {
            (BinaryOp::Mul, Some(factor)) => self.multiply(a, factor),
            (BinaryOp::Add, _) => ins.iadd(a, b),
            (BinaryOp::Sub, _) => ins.isub(a, b),
            (BinaryOp::Mul, _) => ins.imul(a, b),
            (BinaryOp::Rem, _) => ins.srem(a, b),
            (BinaryOp::Div, _) if self.graph.range(operands[0]).0 >= 0 || self.graph.range(operands[1]).0 >= 0 => {
                ins.sdiv(a, b)
            }
            (BinaryOp::Div, _) => {
                // The least integer divided by -1 wraps in Java, and traps in the processor.
                let is_minus_one = ins.icmp_imm_s(IntCC::Equal, b, -1);
                let one = self.builder.ins().iconst(scalar_type(self.graph[operands[0]].kind), 1);
                let (divisor, negated) = (self.builder.ins().select(is_minus_one, one, b), self.builder.ins().ineg(a));
                let quotient = self.builder.ins().sdiv(a, divisor);
                self.builder.ins().select(is_minus_one, negated, quotient)
            }
            (BinaryOp::And, Some(0xff))
                if self.graph[operands[0]].kind == Kind::Int && !self.graph[operands[0]].is_vector =>
            {
                let byte = ins.ireduce(types::I8, a);
                self.builder.ins().uextend(types::I32, byte)
            }
            (BinaryOp::And, _) => ins.band(a, b),
            (BinaryOp::Or, _) => ins.bor(a, b),
            (BinaryOp::Xor, _) => ins.bxor(a, b),
            (BinaryOp::Shl, _) => ins.ishl(a, b),
            (BinaryOp::Shr, _) => ins.sshr(a, b),
            (BinaryOp::UnsignedShr, _) => ins.ushr(a, b),
            (BinaryOp::RotateLeft, _) => ins.rotl(a, b),
            (BinaryOp::Min, _) => ins.smin(a, b),
            (BinaryOp::Max, _) => ins.smax(a, b),
            (BinaryOp::MulHigh, _) => ins.smulhi(a, b),
            (BinaryOp::UnsignedMulHigh, _) => ins.umulhi(a, b),
            (BinaryOp::Compare | BinaryOp::CompareNanGreater, _) => {
                let outcomes =
                    [IntCC::SignedGreaterThan, IntCC::SignedLessThan].map(|test| self.builder.ins().icmp(test, a, b));
                self.three_way(outcomes)
            }
        }
    }
}
