//! The basic blocks of register code, in the order in which the builder visits them.
//!
//! Entering at an inner loop would make the loops around it irreducible. So a jump to before the entry starts a fresh
//! copy of the code, with the jump's target as its entry, and each copy has only well-nested loops.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Refusal;
use crate::code::{Instr, Pc, RegisterCode, SlotSet};

/// The entry of a copy, and an instruction in it.
type Key = (Pc, Pc);

pub(super) struct PlannedBlock {
    copy: Pc,
    pub pcs: Range<u32>,
    /// For a loop's header, the slots that the loop may assign.
    pub assigned: Option<SlotSet>,
}

pub(super) struct Plan {
    /// In reverse postorder.
    pub blocks: Vec<PlannedBlock>,
    index: FxHashMap<Key, usize>,
}

fn key(copy: Pc, to: Pc) -> Key {
    (copy.min(to), to)
}

impl Plan {
    pub fn new(code: &RegisterCode, entry: Pc) -> Result<Plan, Refusal> {
        let starts = block_starts(code, entry);
        let extent = |start: Pc| start.0..(start.0 + 1..).find(|&pc| starts[pc as usize]).expect("the end is marked");
        let successors = |(copy, start): Key| -> SmallVec<[Key; 4]> {
            let pcs = extent(start);
            let covers = |handler: &&crate::code::Handler| handler.start.0 < pcs.end && pcs.start < handler.end.0;
            let handlers = code.handlers.iter().filter(covers).map(|handler| handler.to);
            code.successors(Pc(pcs.end - 1)).chain(handlers).map(|to| key(copy, to)).collect()
        };

        let mut index = FxHashMap::from_iter([((entry, entry), 0)]);
        let (mut order, mut stack) = (Vec::new(), vec![((entry, entry), successors((entry, entry)))]);
        while let Some((block, unvisited)) = stack.last_mut() {
            match unvisited.pop() {
                Some(next) if index.insert(next, 0).is_none() => stack.push((next, successors(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        index.extend(order.iter().copied().zip(0..));

        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); order.len()];
        for (from, &block) in order.iter().enumerate() {
            for to in successors(block) {
                predecessors[index[&to]].push(from);
            }
        }
        let blocks = order.iter().map(|&(copy, start)| PlannedBlock { copy, pcs: extent(start), assigned: None });
        let mut plan = Plan { blocks: blocks.collect(), index };
        for header in 0..order.len() {
            plan.blocks[header].assigned = plan.assigned_in_loop(code, &predecessors, header)?;
        }
        Ok(plan)
    }

    fn assigned_in_loop(
        &self,
        code: &RegisterCode,
        predecessors: &[SmallVec<[usize; 2]>],
        header: usize,
    ) -> Result<Option<SlotSet>, Refusal> {
        let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
        if pending.is_empty() {
            return Ok(None);
        }
        let mut is_inside = vec![false; self.blocks.len()];
        is_inside[header] = true;
        while let Some(block) = pending.pop() {
            if block < header {
                return Err(Refusal("it has a loop with two entries"));
            } else if !std::mem::replace(&mut is_inside[block], true) {
                pending.extend(&predecessors[block]);
            }
        }
        let mut assigned = SlotSet::empty(code.frame_size);
        let inside = self.blocks.iter().zip(is_inside).filter(|(_, is_inside)| *is_inside);
        for pc in inside.flat_map(|(block, _)| block.pcs.clone()) {
            assigned.insert(code.operands(Pc(pc)).writes);
        }
        for handler in &code.handlers {
            assigned.insert(handler.exception.index()..handler.exception.index() + 1);
        }
        Ok(Some(assigned))
    }

    /// The block that a jump from block `from` reaches.
    pub fn target(&self, from: usize, to: Pc) -> usize {
        self.index[&key(self.blocks[from].copy, to)]
    }
}

fn block_starts(code: &RegisterCode, entry: Pc) -> Vec<bool> {
    let mut starts = vec![false; code.instrs.len() + 1];
    for pc in (0..code.instrs.len() as u32).map(Pc) {
        let ends_block = matches!(
            code.instrs[pc.index()],
            Instr::Jump { .. }
                | Instr::Branch { .. }
                | Instr::BranchConst { .. }
                | Instr::Switch { .. }
                | Instr::Return { .. }
                | Instr::Throw { .. }
                | Instr::Fail { .. }
        );
        if ends_block {
            for start in code.successors(pc).chain([pc.next()]) {
                starts[start.index()] = true;
            }
        }
    }
    let handlers = code.handlers.iter().map(|handler| handler.to);
    for start in handlers.chain([entry, Pc(code.instrs.len() as u32)]) {
        starts[start.index()] = true;
    }
    starts
}
