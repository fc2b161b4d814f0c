//! Which registers and stack words a compiled method will still read once a call returns.
//!
//! Cranelift leaves old values where they were, and tells nobody. The machine code itself does tell, so this is a
//! backward data flow over it. It runs only when a stale word might matter, which keeps it off every compilation.

use fixedbitset::FixedBitSet;
use iced_x86::Register::{self, *};
use iced_x86::{Decoder, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind};
use indexmap::IndexSet;

const WORD: usize = size_of::<usize>();
/// A *place* is one of the general registers or, from this number on, a word above the stack pointer. No reference is
/// ever in a vector register.
const FIRST_WORD: usize = 16;

const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
const RESULTS: [Register; 8] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10];
/// Both in the order in which the stubs push them.
const KEPT_BY_CALLEE: [Register; 4] = [RBX, R12, R13, R14];
const KEPT_BY_CALLER: [Register; 9] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];

/// What the machine code does not show about a call.
#[derive(Clone, Copy, Default)]
pub struct Call {
    /// How many general registers carry arguments.
    pub arguments: u8,
    /// Whether it goes through the stub that preserves every register.
    pub preserves: bool,
}

/// For each register that a callee keeps, whether its caller still needs it.
pub type Kept = [bool; KEPT_BY_CALLEE.len()];

/// The machine code of a method.
pub struct Function<'a> {
    pub code: &'a [u8],
    /// How many general registers carry its result.
    pub results: usize,
    /// The call that returns to an offset.
    pub call: &'a dyn Fn(usize) -> Call,
}

/// The places that will be read.
pub struct Live(FixedBitSet);

impl Live {
    pub fn kept(&self) -> Kept {
        KEPT_BY_CALLEE.map(|register| self.0.contains(register.number()))
    }

    /// For each register that a stub may have pushed, in that order.
    pub fn pushed(&self) -> impl Iterator<Item = bool> {
        KEPT_BY_CALLEE.iter().chain(&KEPT_BY_CALLER).map(|register| self.0.contains(register.number()))
    }

    /// For the word that is `offset` bytes above the stack pointer.
    pub fn has_word(&self, offset: usize) -> bool {
        self.0.contains(FIRST_WORD + offset / WORD)
    }
}

#[derive(Default)]
struct Step {
    reads: Vec<usize>,
    overwrites: Vec<usize>,
    /// Whether it only copies, so that its source is needed only if its target is.
    is_move: bool,
    successors: Vec<usize>,
}

impl Function<'_> {
    pub fn live_at(&self, offset: usize, for_caller: Kept) -> Live {
        let (mut offsets, mut steps) = (IndexSet::from([offset]), Vec::new());
        let (mut decoder, mut facts) = (Decoder::new(64, self.code, 0), InstructionInfoFactory::new());
        while let Some(&offset) = offsets.get_index(steps.len()) {
            decoder.set_ip(offset as u64);
            let instruction = decoder.set_position(offset).map(|()| decoder.decode()).unwrap_or_default();
            let successors = self.successors(&instruction).into_iter().map(|next| offsets.insert_full(next).0);
            steps.push(Step { successors: successors.collect(), ..self.step(&instruction, &mut facts, for_caller) });
        }

        let places = steps.iter().flat_map(|step| step.reads.iter().chain(&step.overwrites)).max();
        let mut live = vec![FixedBitSet::with_capacity(places.map_or(0, |last| last + 1)); steps.len()];
        let mut order: Vec<usize> = (0..steps.len()).collect();
        order.sort_unstable_by_key(|&index| std::cmp::Reverse(offsets[index]));
        let (mut now, mut has_changed) = (live[0].clone(), true);
        while std::mem::take(&mut has_changed) {
            for (index, step) in order.iter().map(|&index| (index, &steps[index])) {
                now.clear();
                step.successors.iter().for_each(|&next| now.union_with(&live[next]));
                let is_needed = !step.is_move || step.overwrites.iter().any(|&place| now.contains(place));
                step.overwrites.iter().for_each(|&place| now.remove(place));
                now.extend(step.reads.iter().copied().filter(|_| is_needed));
                has_changed |= now != live[index];
                live[index].clone_from(&now);
            }
        }
        Live(live.swap_remove(0))
    }

    fn successors(&self, instruction: &Instruction) -> Vec<usize> {
        let (next, target) = (instruction.next_ip() as usize, instruction.near_branch_target() as usize);
        match instruction.flow_control() {
            FlowControl::Return | FlowControl::Exception => Vec::new(),
            FlowControl::UnconditionalBranch => vec![target],
            FlowControl::ConditionalBranch => vec![next, target],
            // A table of distances follows. Taking code beyond its end for an entry only makes more places live.
            FlowControl::IndirectBranch => {
                let distances = self.code[next..].as_chunks().0.iter().map(|&entry| i32::from_le_bytes(entry));
                let target = |distance| next.checked_add_signed(distance as isize).filter(|&at| at < self.code.len());
                distances.map_while(target).collect()
            }
            _ => vec![next],
        }
    }

    fn step(&self, instruction: &Instruction, facts: &mut InstructionInfoFactory, for_caller: Kept) -> Step {
        let (facts, mut step) = (facts.info(instruction), Step::default());
        let mut note = |access: OpAccess, place: usize, is_whole: bool| match access {
            OpAccess::Write if is_whole => step.overwrites.push(place),
            OpAccess::Write | OpAccess::CondWrite | OpAccess::NoMemAccess | OpAccess::None => {}
            _ => step.reads.push(place),
        };
        // Not even a compressed reference fits in a byte or two.
        for used in facts.used_registers().iter().filter(|used| used.register().is_gpr() && used.register().size() >= 4)
        {
            if used.register() != RSP {
                note(used.access(), used.register().number(), true);
            }
        }
        let is_spill = instruction.memory_base() == RSP;
        for used in facts.used_memory().iter().filter(|used| is_spill && used.displacement() < u32::MAX.into()) {
            let (start, size) = (used.displacement() as usize, used.memory_size().size());
            for word in start / WORD..(start + size).div_ceil(WORD) {
                note(used.access(), FIRST_WORD + word, size >= WORD);
            }
        }
        let touches_heap = instruction.op_kinds().any(|kind| kind == OpKind::Memory) && !is_spill;
        step.is_move = instruction.mnemonic() == Mnemonic::Mov && !touches_heap && !step.overwrites.is_empty();

        let number = |register: &Register| register.number();
        match instruction.flow_control() {
            FlowControl::Return => {
                let kept = KEPT_BY_CALLEE.iter().zip(for_caller).filter(|kept| kept.1).map(|kept| kept.0);
                step.reads.extend(RESULTS.iter().take(self.results).chain(kept).map(number));
            }
            FlowControl::Call | FlowControl::IndirectCall => {
                let call = (self.call)(instruction.next_ip() as usize);
                step.reads.extend(ARGUMENTS.iter().take(call.arguments.into()).map(number));
                step.overwrites.extend(KEPT_BY_CALLER.iter().filter(|_| !call.preserves).map(number));
            }
            _ => {}
        }
        step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The places that are live at the start of a method that returns one word and whose calls pass one.
    fn live(instructions: &[&[u8]], for_caller: Kept) -> Vec<usize> {
        let call = &|_| Call { arguments: 1, preserves: false };
        Function { code: &instructions.concat(), results: 1, call }.live_at(0, for_caller).0.ones().collect()
    }

    const RET: &[u8] = &[0xc3];
    const LOAD_RAX_FROM_WORD_1: &[u8] = &[0x48, 0x8b, 0x44, 0x24, 8];
    const LOAD_RBX_FROM_WORD_2: &[u8] = &[0x48, 0x8b, 0x5c, 0x24, 16];
    const STORE_RSI_IN_WORD_1: &[u8] = &[0x48, 0x89, 0x74, 0x24, 8];
    const CALL_RDX: &[u8] = &[0xff, 0xd2];

    #[test]
    fn a_word_is_live_until_it_is_overwritten() {
        assert_eq!(live(&[LOAD_RAX_FROM_WORD_1, RET], [false; 4]), [FIRST_WORD + 1]);
        assert_eq!(live(&[STORE_RSI_IN_WORD_1, LOAD_RAX_FROM_WORD_1, RET], [false; 4]), [RSI.number()]);
        assert_eq!(live(&[CALL_RDX, RET], [false; 4]), [RDX.number(), RDI.number()]);
    }

    #[test]
    fn a_saved_register_is_live_only_if_the_caller_needs_it() {
        assert_eq!(live(&[LOAD_RBX_FROM_WORD_2, RET], [false; 4]), [RAX.number()]);
        assert_eq!(live(&[LOAD_RBX_FROM_WORD_2, RET], [true, false, false, false]), [RAX.number(), FIRST_WORD + 2]);
    }

    #[test]
    fn every_arm_of_a_jump_table_counts() {
        let (jump_to_rcx, table): (&[u8], _) = (&[0xff, 0xe1], [8_i32, 14].map(i32::to_le_bytes).concat());
        let code = [jump_to_rcx, &table, LOAD_RAX_FROM_WORD_1, RET, STORE_RSI_IN_WORD_1, RET];
        assert_eq!(live(&code, [false; 4]), [RAX.number(), RCX.number(), FIRST_WORD + 1]);
    }
}
