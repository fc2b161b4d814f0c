//! The forms in which an instruction can take a value: a register, an immediate, memory, or a part of an address.
//!
//! An int that is not negative has zeros in the upper half of its register, so it serves as an index as it is.

use iced_x86::Code;
use regalloc2::{RegClass, VReg};

use super::Selector;
use crate::heap::REFERENCE_SHIFT;
use crate::jit::backend::function::{Content, Register};
use crate::jit::backend::instruction::{Address, Arg, Base, Input, Instruction, immediate};
use crate::jit::backend::registers::{Size, THREAD};
use crate::jit::ir::{Access, Area, Op, Value};
use crate::layout::{Kind, Scalar};

/// What an address multiplies a narrow reference by.
const REFERENCE_SCALE: u8 = 1 << REFERENCE_SHIFT;

/// The largest factor of a stride that an address can apply.
pub fn address_scale(stride: u32) -> u8 {
    1 << stride.trailing_zeros().min(3)
}

impl Selector<'_> {
    pub(super) fn temporary(&mut self, class: RegClass) -> VReg {
        self.function.new_register(Register { class, content: Content::Number, value: None })
    }

    /// A new register for a value, which is narrow or not if it is a reference.
    pub(super) fn register_like(&mut self, value: Value, is_narrow: bool) -> VReg {
        let node = &self.graph[value];
        self.function.has_vectors |= node.is_vector;
        let class = if node.is_vector || node.kind.is_floating() { RegClass::Float } else { RegClass::Int };
        let content = match node.kind {
            Kind::Ref if is_narrow => Content::NarrowReference,
            Kind::Ref => Content::Reference,
            _ => Content::Number,
        };
        self.function.new_register(Register { class, content, value: Some(value) })
    }

    /// The register that a node or a phi defines. Asking for it has the node emitted.
    pub(super) fn own_register(&mut self, value: Value) -> VReg {
        let known = self.registers[value];
        let register = known.unwrap_or_else(|| self.register_like(value, self.facts.narrow.contains(value)));
        *self.registers[value].insert(register)
    }

    /// A register with the value, which for a reference is its address.
    pub(super) fn register(&mut self, value: Value) -> VReg {
        let node = &self.graph[value];
        if let Some(bits) = self.vector_bits(value) {
            return self.float_constant(value, bits);
        }
        match node.op {
            Op::Const(bits) if node.kind.is_floating() => self.float_constant(value, bits.into()),
            Op::Const(bits) if node.kind == Kind::Int => self.number(u64::from(bits as u32)),
            Op::Const(bits) => self.number(bits),
            Op::Lane(index) => self.lane(value, index),
            Op::Thread => {
                let thread = self.temporary(RegClass::Int);
                self.load_address(thread, Size::Long, Address::in_thread(0))
            }
            _ if self.facts.narrow.contains(value) => {
                let (narrow, wide) = (self.own_register(value), self.register_like(value, false));
                self.load_address(wide, Size::Long, Address::new(Base::None, 0).indexed(narrow, REFERENCE_SCALE))
            }
            _ => self.own_register(value),
        }
    }

    /// A register with a reference as the heap holds it.
    pub(super) fn narrow_register(&mut self, reference: Value) -> VReg {
        if let Some(address) = self.graph.bits(reference) {
            return self.number(address >> REFERENCE_SHIFT);
        } else if self.facts.narrow.contains(reference) {
            return self.own_register(reference);
        }
        let (wide, narrow) = (self.own_register(reference), self.register_like(reference, true));
        let mut x = Instruction::default();
        // An address has zeros in the bits that come round to the top.
        let args = [x.write(narrow).long(), x.read(wide).long(), immediate(REFERENCE_SHIFT)];
        x.op(Code::VEX_Rorx_r64_rm64_imm8, args);
        self.emit(x);
        narrow
    }

    pub(super) fn number(&mut self, bits: u64) -> VReg {
        let (register, mut x) = (self.temporary(RegClass::Int), Instruction::default());
        let result = x.write(register);
        match bits {
            0 => x.op(Code::Xor_r32_rm32, [result.int(), result.int()]),
            _ if bits <= u32::MAX.into() => x.op(Code::Mov_r32_imm32, [result.int(), immediate(bits as i32)]),
            _ if let Ok(small) = i32::try_from(bits as i64) => {
                x.op(Code::Mov_rm64_imm32, [result.long(), immediate(small)])
            }
            _ => x.op(Code::Mov_r64_imm64, [result.long(), immediate(bits as i64)]),
        }
        self.emit(x);
        register
    }

    fn float_constant(&mut self, value: Value, bits: u128) -> VReg {
        let (register, mut x) = (self.register_like(value, false), Instruction::default());
        let result = x.write(register).xmm();
        match bits {
            0 => x.op(Code::VEX_Vxorps_xmm_xmm_xmmm128, [result; 3]),
            _ => x.op(Code::VEX_Vmovaps_xmm_xmmm128, [result, self.constant(bits)]),
        }
        self.emit(x);
        register
    }

    /// Sixteen bytes in memory.
    pub(super) fn constant(&mut self, bits: u128) -> Arg {
        Arg::Constant(self.function.constant(bits))
    }

    /// The bits of a vector whose lanes are all constants.
    fn vector_bits(&self, value: Value) -> Option<u128> {
        let node = &self.graph[value];
        let lanes = (node.op == Op::Pack).then(|| node.args.iter().map(|&lane| self.graph.bits(lane)))?;
        let lanes: Vec<u64> = lanes.collect::<Option<_>>()?;
        Some(super::vectors::repeated(node.kind, &lanes))
    }

    pub(super) fn load_address(&mut self, result: VReg, size: Size, address: Address<VReg>) -> VReg {
        let mut x = Instruction::default();
        let args = [x.write(result).sized(size), x.memory(address)];
        x.op(size.pick([Code::Lea_r32_m, Code::Lea_r64_m]), args);
        self.emit(x);
        result
    }

    /// An integer that fits in an instruction.
    pub(super) fn small_constant(&self, value: Value) -> Option<i32> {
        self.graph.integer(value).and_then(|number| number.try_into().ok())
    }

    /// Whether the current node may do a value's work in place of that value's own node.
    pub(super) fn may_fold(&self, value: Value) -> bool {
        self.facts.uses[value] == 1 && self.epoch == Some(self.facts.epoch_before[value])
    }

    /// The access of a load that the current node may do by itself.
    pub(super) fn foldable_load(&self, value: Value) -> Option<Access> {
        let Op::Load(access) = self.graph[value].op else { return None };
        (access.area != Area::Any && self.may_fold(value)).then_some(access)
    }

    /// Whether a value can be read straight from memory, at its full width.
    pub(super) fn is_in_memory(&self, value: Value) -> bool {
        self.foldable_load(value).is_some_and(|access| access.scalar.size() >= 4 && access.scalar != Scalar::Ref)
    }

    /// The value from wherever it is cheapest to read.
    pub(super) fn input(&mut self, value: Value) -> Input {
        let node = &self.graph[value];
        let is_large = node.kind.is_floating() || node.kind != Kind::Int && self.small_constant(value).is_none();
        if let Some(bits) = self.vector_bits(value).or(self.graph.bits(value).filter(|_| is_large).map(u128::from)) {
            return Input::Constant(self.function.constant(bits));
        }
        match self.foldable_load(value).filter(|_| self.is_in_memory(value)) {
            Some(access) => Input::Memory(self.address(access.offset, &node.args)),
            None => Input::Value(self.register(value)),
        }
    }

    /// The same for a reference in 32 bits.
    pub(super) fn narrow_input(&mut self, reference: Value) -> Input {
        match self.foldable_load(reference).filter(|access| access.scalar == Scalar::Ref) {
            Some(access) => Input::Memory(self.address(access.offset, &self.graph[reference].args)),
            None => Input::Value(self.narrow_register(reference)),
        }
    }

    /// The sum of an offset, a base and perhaps a second part.
    pub(super) fn address(&mut self, offset: i32, parts: &[Value]) -> Address<VReg> {
        let (base, added) = (parts[0], parts.get(1).copied());
        let with_added = added.and_then(|added| self.small_constant(added)?.checked_add(offset));
        let (offset, added) = with_added.map_or((offset, added), |offset| (offset, None));
        let Some(added) = added else { return self.plain_address(base, offset) };
        let base = if self.graph.bits(base) == Some(0) { Base::None } else { Base::Register(self.register(base)) };
        let (index, scale) = self.index(added);
        Address::new(base, offset).indexed(index, scale)
    }

    fn plain_address(&mut self, base: Value, offset: i32) -> Address<VReg> {
        let node = &self.graph[base];
        match node.op {
            Op::Thread => Address::new(Base::Fixed(THREAD), offset),
            Op::Scale(1) => Address::new(Base::Register(self.register(node.args[0])), offset),
            _ if let Some(sum) = self.small_constant(base).and_then(|low| low.checked_add(offset)) => {
                Address::new(Base::None, sum)
            }
            _ if self.facts.narrow.contains(base) => {
                Address::new(Base::None, offset).indexed(self.own_register(base), REFERENCE_SCALE)
            }
            _ => Address::new(Base::Register(self.register(base)), offset),
        }
    }

    /// A register and a scale whose product is a long.
    fn index(&mut self, offset: Value) -> (VReg, u8) {
        match self.graph[offset].op {
            Op::Scale(stride @ (1 | 2 | 4 | 8)) => (self.register(self.graph[offset].args[0]), stride as u8),
            Op::Scale(stride) => {
                let index = self.indices[offset].unwrap_or_else(|| self.temporary(RegClass::Int));
                (*self.indices[offset].insert(index), address_scale(stride))
            }
            _ => (self.register(offset), 1),
        }
    }

    /// For an operation whose operands may change places: the better one to overwrite, and then the other.
    pub(super) fn commuted(&self, [a, b]: [Value; 2]) -> [Value; 2] {
        let rank = |value: Value| match self.graph[value].op {
            Op::Const(_) => 0,
            _ if self.is_in_memory(value) || self.vector_bits(value).is_some() => 1,
            _ if self.may_fold(value) => 4,
            Op::Phi => 3,
            _ => 2,
        };
        if rank(b) > rank(a) { [b, a] } else { [a, b] }
    }

    /// `result = code(input)`.
    pub(super) fn convert(&mut self, code: Code, (result, to): (VReg, Size), (input, from): (Input, Size)) {
        let mut x = Instruction::default();
        let args = [x.write(result).sized(to), x.input(input, from)];
        x.op(code, args);
        self.emit(x);
    }
}
