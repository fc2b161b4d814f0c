//! Which registers still hold what a spill slot holds.
//!
//! The allocator treats each piece of a value's life by itself. So it reloads what is in a register already, and spills
//! what has not changed since it was reloaded.

use regalloc2::{Allocation, Block, Edit, Inst, InstOrEdit, OperandKind, Output, PReg, RegClass, SpillSlot};

use super::function::Function;
use super::registers;

const REGISTERS_PER_CLASS: u8 = 16;

/// For each register, a slot that has the same contents.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Copies([Option<SpillSlot>; 2 * REGISTERS_PER_CLASS as usize]);

fn index_of(register: PReg) -> usize {
    register.hw_enc() + if register.class() == RegClass::Int { 0 } else { REGISTERS_PER_CLASS.into() }
}

fn register_at(index: u8) -> PReg {
    index.checked_sub(REGISTERS_PER_CLASS).map_or_else(|| registers::integer(index), registers::float)
}

impl Copies {
    /// What holds at the start of each block, whichever way leads there.
    pub fn at_block_starts(function: &Function, allocation: &Output) -> Vec<Copies> {
        let mut starts: Vec<Option<Copies>> = vec![None; function.blocks.len()];
        starts[0] = Some(Copies::default());
        let mut has_changed = allocation.num_spillslots > 0;
        while std::mem::take(&mut has_changed) {
            for (index, block) in function.blocks.iter().enumerate() {
                let Some(mut copies) = starts[index] else { continue };
                for step in allocation.block_insts_and_edits(function, Block::new(index)) {
                    match step {
                        InstOrEdit::Inst(instruction) => copies.forget_written(function, allocation, instruction),
                        InstOrEdit::Edit(&Edit::Move { from, to }) => copies.note_move(from, to),
                    }
                }
                for successor in block.successors.iter().map(|successor| successor.index()) {
                    let common = Some(starts[successor].map_or(copies, |known| known.shared_with(&copies)));
                    has_changed |= successor <= index && common != starts[successor];
                    starts[successor] = common;
                }
            }
        }
        starts.into_iter().map(Option::unwrap_or_default).collect()
    }

    fn shared_with(&self, other: &Copies) -> Copies {
        Copies(std::array::from_fn(|index| self.0[index].filter(|&slot| other.0[index] == Some(slot))))
    }

    fn slot_like(&self, place: Allocation) -> Option<SpillSlot> {
        place.as_reg().map_or(place.as_stack(), |register| self.0[index_of(register)])
    }

    pub fn are_equal(&self, a: Allocation, b: Allocation) -> bool {
        self.slot_like(a).is_some() && self.slot_like(a) == self.slot_like(b)
    }

    /// The quickest place from which to read what another place holds.
    pub fn nearest(&self, place: Allocation) -> Allocation {
        let index = place.as_stack().and_then(|slot| self.0.iter().position(|&copy| copy == Some(slot)));
        index.map_or(place, |index| Allocation::reg(register_at(index as u8)))
    }

    pub fn note_move(&mut self, from: Allocation, to: Allocation) {
        if let Some(register) = to.as_reg() {
            self.0[index_of(register)] = self.slot_like(from);
        } else if !self.are_equal(from, to) {
            for copy in self.0.iter_mut().filter(|copy| **copy == to.as_stack()) {
                *copy = None;
            }
            let register = from.as_reg().expect("the allocator never copies from memory to memory");
            self.0[index_of(register)] = to.as_stack();
        }
    }

    /// Leaves only what holds throughout an instruction, and after it.
    pub fn forget_written(&mut self, function: &Function, allocation: &Output, id: Inst) {
        let instruction = &function.instructions[id.index()];
        for register in instruction.clobbers {
            self.0[index_of(register)] = None;
        }
        for (operand, place) in instruction.operands.iter().zip(allocation.inst_allocs(id)) {
            if operand.kind() == OperandKind::Def {
                self.0[index_of(place.as_reg().expect("a result is made in a register"))] = None;
            }
        }
    }
}
