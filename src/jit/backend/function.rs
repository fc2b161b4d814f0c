//! A method as instructions on virtual registers, which is how the register allocator takes it.

use indexmap::IndexMap;
use regalloc2::{Block, Inst, InstRange, Operand, PRegSet, RegClass, VReg};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::assembler::Label;
use super::instruction::{Instruction, Role};
use crate::jit::ir::Value;
use crate::jit::site::ExitPoint;

/// What the collector must know about a virtual register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Number,
    /// The address of an object, or 0.
    Reference,
    /// A reference as the heap holds it, in 32 bits.
    NarrowReference,
}

#[derive(Clone, Copy)]
pub struct Register {
    pub class: RegClass,
    pub content: Content,
    /// The value of the graph that it holds, for listings.
    pub value: Option<Value>,
}

#[derive(Default)]
pub struct MachineBlock {
    pub instructions: std::ops::Range<usize>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    pub parameters: Vec<VReg>,
    /// For the parameters of its one successor.
    pub arguments: Vec<VReg>,
    pub is_cold: bool,
}

#[derive(Default)]
pub struct Function {
    pub instructions: Vec<Instruction>,
    /// Each has the label of its index.
    pub blocks: Vec<MachineBlock>,
    pub registers: Vec<Register>,
    pub label_count: u32,
    /// What follows the code: constants of 16 bytes, and the tables of switches.
    pub constants: IndexMap<u128, Label, FxBuildHasher>,
    pub tables: Vec<(Label, Vec<Label>)>,
    pub exits: Vec<ExitPoint>,
    pub has_vectors: bool,
    /// Whether it calls anything that expects an aligned stack.
    pub has_calls: bool,
}

impl Function {
    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub fn new_register(&mut self, register: Register) -> VReg {
        self.registers.push(register);
        VReg::new(self.registers.len() - 1, register.class)
    }

    pub fn constant(&mut self, bits: u128) -> Label {
        if let Some(&label) = self.constants.get(&bits) {
            return label;
        }
        let label = self.new_label();
        self.constants.insert(bits, label);
        label
    }

    pub fn content(&self, register: VReg) -> Content {
        self.registers[register.vreg()].content
    }
}

impl regalloc2::Function for Function {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = &self.blocks[block.index()].instructions;
        InstRange::new(Inst::new(range.start), Inst::new(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn is_ret(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].role == Role::Leave
    }

    fn is_branch(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].role == Role::Branch
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, instruction: Inst) -> &[Operand] {
        &self.instructions[instruction.index()].operands
    }

    fn inst_clobbers(&self, instruction: Inst) -> PRegSet {
        self.instructions[instruction.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.registers.len()
    }

    /// In words.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float && self.has_vectors { 2 } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
