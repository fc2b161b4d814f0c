//! What only vectors have: moving between lanes, and elements that are narrower than a lane.

use cranelift_codegen::ir::{self, Endianness, InstBuilder, MemFlagsData, types};

use super::{Emitter, TRUSTED};
use crate::jit::ir::{Op, Value};
use crate::layout::Scalar;

const LANES_AS_IN_MEMORY: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);

impl Emitter<'_> {
    fn relane(&mut self, to: ir::Type, vector: ir::Value) -> ir::Value {
        let is_already = self.builder.func.dfg.value_type(vector) == to;
        if is_already { vector } else { self.builder.ins().bitcast(to, LANES_AS_IN_MEMORY, vector) }
    }

    /// Picks 16 bytes among those of a vector.
    fn shuffle(&mut self, result: ir::Type, vector: ir::Value, bytes: impl Iterator<Item = u8>) -> ir::Value {
        let mask = self.builder.func.dfg.immediates.push(bytes.collect());
        let vector = self.relane(types::I8X16, vector);
        let shuffled = self.builder.ins().shuffle(vector, vector, mask);
        self.relane(result, shuffled)
    }

    pub(super) fn vector_operation(&mut self, node: Value) -> ir::Value {
        let (data, result) = (&self.graph[node], self.type_of(node));
        let constants: Option<Vec<u64>> = data.args.iter().map(|&arg| self.graph.bits(arg)).collect();
        if let Some(lanes) = constants.filter(|_| data.op == Op::Pack) {
            let size = result.lane_type().bytes() as usize;
            let bytes = lanes.iter().cycle().flat_map(|lane| lane.to_le_bytes().into_iter().take(size));
            let constant = self.builder.func.dfg.constants.insert(bytes.take(result.bytes() as usize).collect());
            return self.builder.ins().vconst(result, constant);
        }
        let args = self.values_of(&data.args);
        match data.op {
            Op::Pack if args.len() == 1 => self.builder.ins().splat(result, args[0]),
            Op::Pack => {
                let first = self.builder.ins().scalar_to_vector(result, args[0]);
                let others = args.iter().zip(0..).skip(1);
                others.fold(first, |vector, (&lane, index)| self.builder.ins().insertlane(vector, lane, index))
            }
            Op::Shuffle(lanes) => {
                self.shuffle(result, args[0], lanes.into_iter().flat_map(|lane| lane * 8..lane * 8 + 8))
            }
            Op::Select => {
                let mask = self.relane(result, args[0]);
                self.builder.ins().bitselect(mask, args[1], args[2])
            }
            Op::InHalves(op) => {
                let a = self.relane(types::I16X8, args[0]);
                let b = if op.is_shift() { args[1] } else { self.relane(types::I16X8, args[1]) };
                let halves = self.integer_binary(op, &data.args, a, b);
                self.relane(result, halves)
            }
            op => unreachable!("{op:?} has no vector form"),
        }
    }

    pub(super) fn load_vector(
        &mut self,
        result: ir::Type,
        scalar: Scalar,
        address: ir::Value,
        offset: i32,
    ) -> ir::Value {
        let ins = self.builder.ins();
        match scalar {
            Scalar::Char => ins.uload16x4(TRUSTED, address, offset),
            Scalar::Short => ins.sload16x4(TRUSTED, address, offset),
            Scalar::Byte | Scalar::Boolean => {
                let bytes = ins.load(types::I32, TRUSTED, address, offset);
                let bytes = self.builder.ins().scalar_to_vector(types::I32X4, bytes);
                let bytes = self.relane(types::I8X16, bytes);
                let halves = self.builder.ins().swiden_low(bytes);
                self.builder.ins().swiden_low(halves)
            }
            _ => ins.load(result, TRUSTED, address, offset),
        }
    }

    /// What to store for a vector: itself, or the low bytes of its four ints as one number.
    pub(super) fn narrow_vector(&mut self, scalar: Scalar, vector: ir::Value) -> ir::Value {
        let (size, lanes) = match scalar.size() {
            1 => (1, types::I32X4),
            2 => (2, types::I64X2),
            _ => return vector,
        };
        let packed = self.shuffle(lanes, vector, (0..16).map(|byte| byte / size % 4 * 4 + byte % size));
        self.builder.ins().extractlane(packed, 0)
    }
}
