//! Has each safepoint mention the references that outlive it, so that the allocator says where they are.

use fixedbitset::FixedBitSet;
use regalloc2::{Operand, OperandKind, OperandPos, RegClass, VReg};

use super::function::{Content, Function};
use super::instruction::{Instruction, Role};

pub fn list_live_references(function: &mut Function) {
    if !function.instructions.iter().any(is_safepoint) {
        return;
    }
    let mut live_in = vec![FixedBitSet::with_capacity(function.registers.len()); function.blocks.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for block in (0..function.blocks.len()).rev() {
            let live = walk_back(function, block, &live_in, |_, _| {});
            has_changed |= live != live_in[block];
            live_in[block] = live;
        }
    }
    for block in 0..function.blocks.len() {
        walk_back(function, block, &live_in, |safepoint, live| {
            let mut missing = live.clone();
            for root in safepoint.operands.iter().filter(|operand| is_visible(safepoint, operand)) {
                missing.remove(root.vreg().vreg());
            }
            for register in missing.ones() {
                safepoint.mention(VReg::new(register, RegClass::Int));
            }
        });
    }
}

fn is_safepoint(instruction: &Instruction) -> bool {
    matches!(instruction.role, Role::Safepoint | Role::Call)
}

/// Whether an operand can be read while its instruction is stopped. A call's arguments are the callee's to keep.
pub fn is_visible(instruction: &Instruction, operand: &Operand) -> bool {
    operand.kind() == OperandKind::Use
        && (instruction.role == Role::Safepoint || instruction.role == Role::Call && operand.pos() == OperandPos::Late)
}

/// Returns the references that are live into a block, and shows each safepoint those that are live across it.
fn walk_back(
    function: &mut Function,
    block: usize,
    live_in: &[FixedBitSet],
    mut visit: impl FnMut(&mut Instruction, &FixedBitSet),
) -> FixedBitSet {
    let Function { instructions, blocks, registers, .. } = function;
    let is_reference = |register: &VReg| registers[register.vreg()].content != Content::Number;
    let block = &blocks[block];
    let mut live = FixedBitSet::with_capacity(registers.len());
    for successor in &block.successors {
        live.union_with(&live_in[successor.index()]);
    }
    live.extend(block.arguments.iter().copied().filter(is_reference).map(VReg::vreg));
    for instruction in instructions[block.instructions.clone()].iter_mut().rev() {
        for result in instruction.operands.iter().filter(|operand| operand.kind() == OperandKind::Def) {
            live.remove(result.vreg().vreg());
        }
        if is_safepoint(instruction) {
            visit(instruction, &live);
        }
        let inputs = instruction.operands.iter().filter(|operand| operand.kind() == OperandKind::Use);
        live.extend(inputs.map(|input| input.vreg()).filter(is_reference).map(VReg::vreg));
    }
    for parameter in &block.parameters {
        live.remove(parameter.vreg());
    }
    live
}
