//! Which slots may still be read. The collector scans only those, and compiled code keeps only those.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{FieldSiteId, Instr, Pc, Reg, RegisterCode};

/// A set of a frame's slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotSet(SmallVec<[u64; 2]>);

impl SlotSet {
    /// The set with no slot of a frame of this size.
    pub fn empty(frame_size: u16) -> SlotSet {
        SlotSet(smallvec![0; usize::from(frame_size).div_ceil(64)])
    }

    /// No slot beyond the frame is in it.
    pub fn contains(&self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    /// Adds a run of slots.
    pub fn insert(&mut self, slots: Range<usize>) {
        for slot in slots {
            self.0[slot / 64] |= 1 << (slot % 64);
        }
    }

    /// Takes out a run of slots.
    pub fn remove(&mut self, slots: Range<usize>) {
        for slot in slots {
            self.0[slot / 64] &= !(1 << (slot % 64));
        }
    }

    /// Adds the slots of another set.
    pub fn add_all(&mut self, other: &SlotSet) {
        debug_assert_eq!(self.0.len(), other.0.len(), "both sets are of one frame");
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            *mine |= theirs;
        }
    }

    /// Removes the slots that `other` lacks.
    pub fn keep_only(&mut self, other: &SlotSet) {
        debug_assert_eq!(self.0.len(), other.0.len(), "both sets are of one frame");
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            *mine &= theirs;
        }
    }

    /// Its slots, ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            std::iter::successors((word != 0).then_some(word), |rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0))
                .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }
}

/// The runs of slots that an instruction reads, and the one that it writes.
pub struct Operands {
    pub reads: [Range<usize>; 3],
    pub writes: Range<usize>,
}

impl RegisterCode {
    /// What the instruction at `pc` reads and writes.
    pub fn operands(&self, pc: Pc) -> Operands {
        const NONE: Range<usize> = 0..0;
        let run = |first: Reg, width: usize| first.index()..first.index() + width;
        let one = |slot: Reg| run(slot, 1);
        let field = |first: Reg, site: FieldSiteId| run(first, self.fields[site.index()].form.width());
        let (writes, reads) = match self.instrs[pc.index()] {
            Instr::Jump { .. } | Instr::LoopHeader { .. } | Instr::Fail { .. } | Instr::Initialize { .. } => {
                (NONE, [NONE; 3])
            }
            Instr::Const { dst, .. } | Instr::LoadConstant { dst, .. } | Instr::New { dst, .. } => {
                (one(dst), [NONE; 3])
            }
            Instr::Move { dst, src }
            | Instr::Unary { dst, src, .. }
            | Instr::Increment { dst, src, .. }
            | Instr::InstanceOf { dst, src, .. }
            | Instr::ArrayLength { dst, array: src }
            | Instr::NewPrimitiveArray { dst, length: src, .. }
            | Instr::NewArray { dst, length: src, .. } => (one(dst), [one(src), NONE, NONE]),
            Instr::MoveRun { dst, src, count } => (run(dst, count.into()), [run(src, count.into()), NONE, NONE]),
            Instr::Binary { dst, a, b, .. } | Instr::ArrayLoad { dst, array: a, index: b, .. } => {
                (one(dst), [one(a), one(b), NONE])
            }
            Instr::Branch { a, b, .. } => (NONE, [one(a), one(b), NONE]),
            Instr::BranchConst { a: src, .. }
            | Instr::Switch { src, .. }
            | Instr::Throw { src }
            | Instr::CheckCast { src, .. }
            | Instr::Notice { src, .. }
            | Instr::MonitorEnter { src }
            | Instr::MonitorExit { src } => (NONE, [one(src), NONE, NONE]),
            Instr::Return { src, count } => (NONE, [run(src, count.into()), NONE, NONE]),
            Instr::GetField { dst, object, site } => (field(dst, site), [one(object), NONE, NONE]),
            Instr::PutField { object, src, site } => (NONE, [one(object), field(src, site), NONE]),
            Instr::GetStatic { dst, site } => (field(dst, site), [NONE; 3]),
            Instr::PutStatic { src, site } => (NONE, [field(src, site), NONE, NONE]),
            Instr::ArrayStore { array, index, src, .. } => (NONE, [one(array), one(index), one(src)]),
            Instr::LoadValue { dst, array, index, value } => (run(dst, value.width()), [one(array), one(index), NONE]),
            Instr::StoreValue { array, index, src, value } => (NONE, [one(array), one(index), run(src, value.width())]),
            Instr::NewMultiArray { dst, lengths, dimensions, .. } => {
                (one(dst), [run(lengths, dimensions.into()), NONE, NONE])
            }
            Instr::DefaultValue { dst, value } => (run(dst, value.width()), [NONE; 3]),
            Instr::Box { dst, src, value } => (one(dst), [run(src, value.width()), NONE, NONE]),
            Instr::Unbox { dst, src, value, .. } => (run(dst, value.width()), [one(src), NONE, NONE]),
            Instr::FillBox { object, src, value } => (NONE, [one(object), run(src, value.width()), NONE]),
            Instr::Call { args, site } => {
                let signature = &self.calls[site.index()].signature;
                (run(args, signature.result_width()), [run(args, signature.argument_width()), NONE, NONE])
            }
        };
        Operands { reads, writes }
    }
}

/// The slots that are live before each instruction.
#[derive(Debug)]
pub struct Liveness(Box<[SlotSet]>);

impl Liveness {
    /// Runs the backward flow over a whole method.
    pub fn of(code: &RegisterCode) -> Liveness {
        let mut liveness = Liveness(vec![SlotSet::empty(code.frame_size); code.instrs.len()].into());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for pc in (0..code.instrs.len() as u32).rev().map(Pc) {
                let mut live = liveness.across(code, pc);
                for run in code.operands(pc).reads {
                    live.insert(run);
                }
                if live != liveness.0[pc.index()] {
                    liveness.0[pc.index()] = live;
                    changed = true;
                }
            }
        }
        liveness
    }

    /// The slots that the instruction at `pc`, or a later one, may read.
    pub fn before(&self, pc: Pc) -> &SlotSet {
        &self.0[pc.index()]
    }

    /// The slots that must survive the instruction at `pc`, whether it completes or throws.
    pub fn across(&self, code: &RegisterCode, pc: Pc) -> SlotSet {
        let mut live = SlotSet::empty(code.frame_size);
        for next in code.successors(pc) {
            live.add_all(self.before(next));
        }
        live.remove(code.operands(pc).writes);
        if !code.handlers.is_empty() && code.instrs[pc.index()].can_throw() {
            live.add_all(&self.caught(code, pc));
        }
        live
    }

    /// The slots that the handlers of the instruction at `pc` need.
    pub fn caught(&self, code: &RegisterCode, pc: Pc) -> SlotSet {
        let mut live = SlotSet::empty(code.frame_size);
        for (_, handler) in code.handlers_at(pc) {
            let mut caught = self.before(handler.to).clone();
            caught.remove(handler.exception.index()..handler.exception.index() + 1);
            live.add_all(&caught);
        }
        live
    }
}
