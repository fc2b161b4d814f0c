//! Type flow: follows the types of locals and operands through a method, until they hold on every path.
//!
//! [`Rules::step`] is the effect of one instruction. [`Flow`] joins the frames that meet at the start of a block. A
//! block starts only where a jump or a handler lands, so it may be left in the middle.

mod action;
mod frame;
mod marker;
mod members;
mod step;
mod subroutine;
mod subtyping;

pub(super) use action::{Action, Call, Holder, Receiver};
pub(super) use frame::{Frame, Type};
pub use marker::Marker;
pub(super) use step::{Rules, THROWABLE};
pub use subtyping::Hierarchy;
pub(super) use subtyping::Subtyping;

use smallvec::{SmallVec, smallvec};

use super::error::{Result, ensure, reject};
use crate::classfile::{Bytecode, Handler, Opcode, Operand};
use marker::MarkerCall;
use subroutine::{Context, Subroutines};

/// Bounds the time and memory that one method may cost, both counted in entries of frames.
#[derive(Default)]
pub(super) struct Budget {
    work: usize,
    kept: usize,
}

impl Budget {
    const MAX_WORK: usize = 1 << 28;
    const MAX_KEPT: usize = 1 << 23;

    /// Charges for time, and rejects a method that takes too much.
    #[inline]
    pub fn work(&mut self, entries: usize) -> Result<()> {
        self.work += entries;
        ensure!(self.work <= Self::MAX_WORK, "Control flow is too complex to follow");
        Ok(())
    }

    /// Charges for memory, and rejects a method that takes too much.
    pub fn keep(&mut self, entries: usize) -> Result<()> {
        self.kept += entries;
        ensure!(self.kept <= Self::MAX_KEPT, "Too many locals at too many branch targets");
        Ok(())
    }
}

/// Remembers which handlers have been shown the locals as they now are.
pub(super) struct Coverage<'h> {
    handlers: &'h [Handler],
    informed: SmallVec<[bool; 16]>,
}

impl<'h> Coverage<'h> {
    pub fn new(handlers: &'h [Handler]) -> Self {
        Coverage { handlers, informed: smallvec![false; handlers.len()] }
    }

    pub fn locals_changed(&mut self) {
        self.informed.fill(false);
    }

    /// The next handler around `pc` that has yet to be shown the locals. `row` is how far the search has come.
    #[inline]
    pub fn next_uninformed(&mut self, pc: u32, row: &mut usize) -> Option<&'h Handler> {
        *row = (*row..self.handlers.len()).find(|&row| self.handlers[row].covers(pc) && !self.informed[row])?;
        self.informed[*row] = true;
        Some(&self.handlers[*row])
    }
}

/// The index of a block. They are ordered by context, and then by offset.
pub(super) type Block = usize;

/// What is known at the start of a block.
struct Entry<'a> {
    frame: Frame<'a>,
    /// Whether the frame has changed since the block was last walked.
    is_stale: bool,
}

/// The frames of all blocks of one method, and a walk through one of them.
pub(super) struct Flow<'a, 'h> {
    pub rules: Rules<'a, 'h>,
    /// The types after the instruction at `pc`.
    pub frame: Frame<'a>,
    pub pc: u32,
    /// Where that instruction leads, if it is an `if`, a `goto`, a `jsr` or a `ret`.
    pub target: Block,
    /// The offsets that a branch leads back to.
    pub loops: SmallVec<[u32; 4]>,
    next: u32,
    /// Where the current block ends.
    end: u32,
    context: Context,
    /// The offset of each block of a context.
    starts: SmallVec<[u32; 16]>,
    entries: Vec<Option<Entry<'a>>>,
    coverage: Coverage<'h>,
    subroutines: Subroutines,
    pub budget: Budget,
}

impl<'a, 'h> Flow<'a, 'h> {
    /// Finds the blocks of a method whose first frame is `initial`.
    pub fn new(rules: Rules<'a, 'h>, initial: Frame<'a>) -> Result<Self> {
        let code = rules.code;
        let mut starts: SmallVec<[u32; 16]> = smallvec![0];
        let mut loops = SmallVec::new();
        starts.extend(code.handlers.iter().map(|handler| handler.target.into()));
        let mut pc = 0;
        while (pc as usize) < code.bytecode.len() {
            let bytecode = Bytecode::decode(code.bytecode, pc)?;
            if matches!(bytecode.operand, Operand::Target(_) | Operand::Switch(_)) {
                for target in bytecode.targets() {
                    starts.push(target);
                    if target <= pc {
                        loops.push(target);
                    }
                }
            }
            pc = bytecode.next;
            if matches!(bytecode.opcode, Opcode::Jsr | Opcode::JsrW) && (pc as usize) < code.bytecode.len() {
                starts.push(pc);
            }
        }
        starts.sort_unstable();
        starts.dedup();
        ensure!(starts.last().is_some_and(|&last| last < pc), "Illegal target of jump or branch");
        let mut entries = Vec::new();
        entries.resize_with(starts.len(), || None);
        entries[0] = Some(Entry { frame: initial, is_stale: true });
        let mut frame = Frame::empty();
        frame.locals.reserve(usize::from(code.max_locals).min(64));
        frame.stack.reserve(usize::from(code.max_stack).min(64));
        Ok(Flow {
            rules,
            frame,
            pc: 0,
            target: 0,
            loops,
            next: 0,
            end: 0,
            context: Context::METHOD,
            starts,
            entries,
            coverage: Coverage::new(&code.handlers),
            subroutines: Subroutines::default(),
            budget: Budget::default(),
        })
    }

    /// Walks the blocks until no frame changes.
    pub fn solve(&mut self) -> Result<()> {
        while !self.is_settled() {
            let mut block = 0;
            while block < self.block_count() {
                if self.entries[block].as_ref().is_some_and(|entry| entry.is_stale) && self.enter(block)? {
                    while self.fall_through()?.is_none() && self.advance()?.continues() {}
                }
                block += 1;
            }
            self.budget.work(block)?;
        }
        Ok(())
    }

    /// Whether every block has been walked with its final frame.
    pub fn is_settled(&self) -> bool {
        self.entries.iter().flatten().all(|entry| !entry.is_stale)
    }

    /// It grows when a subroutine is first entered.
    pub fn block_count(&self) -> usize {
        self.entries.len()
    }

    /// Whether two blocks belong to the same copy of the code.
    pub fn share_context(&self, a: Block, b: Block) -> bool {
        self.context_of(a) == self.context_of(b)
    }

    fn context_of(&self, block: Block) -> Context {
        Context((block / self.starts.len()) as u16)
    }

    /// Starts a walk through a block, unless nothing reaches it.
    pub fn enter(&mut self, block: Block) -> Result<bool> {
        let Some(entry) = &mut self.entries[block] else { return Ok(false) };
        entry.is_stale = false;
        self.frame.assign(&entry.frame);
        let index = block % self.starts.len();
        self.context = self.context_of(block);
        self.pc = self.starts[index];
        self.next = self.pc;
        self.end = self.starts.get(index + 1).copied().unwrap_or(self.rules.code.bytecode.len() as u32);
        self.coverage.locals_changed();
        let bytes = (self.end - self.pc) as usize;
        let work_per_byte = 1 + self.rules.code.handlers.len() / 8;
        self.budget.work(self.frame.size() + bytes * work_per_byte)?;
        Ok(true)
    }

    /// At the end of the block, goes on to the next and names it.
    #[inline]
    pub fn fall_through(&mut self) -> Result<Option<Block>> {
        if self.next < self.end {
            return Ok(None);
        }
        ensure!(self.next == self.end, "A jump or a handler lands inside an instruction");
        self.jump(self.context, self.next).map(Some)
    }

    /// Applies the next instruction, and passes the frame on to wherever it may jump or throw.
    #[inline]
    pub fn advance(&mut self) -> Result<Action<'a>> {
        debug_assert!(self.next < self.end, "`fall_through` ends the walk of a block");
        self.pc = self.next;
        let code = self.rules.code;
        let bytecode = Bytecode::decode(code.bytecode, self.pc)?;
        self.next = bytecode.next;
        let awaited_super = self.frame.awaits_super;
        if !code.handlers.is_empty() {
            self.reach_handlers(awaited_super)?;
        }
        let marker = if self.rules.tracks_values() { self.next_marker()? } else { None };
        let step = self.rules.step(&mut self.frame, &bytecode, marker);
        if let Ok(action) = &step {
            self.follow(action, awaited_super)?;
        }
        step
    }

    /// The marker that the next instruction is, unless a jump lands on it.
    fn next_marker(&self) -> Result<Option<MarkerCall<'a>>> {
        if self.next >= self.end {
            return Ok(None);
        }
        self.rules.marker(&Bytecode::decode(self.rules.code.bytecode, self.next)?)
    }

    #[inline]
    fn follow(&mut self, action: &Action<'a>, awaited_super: bool) -> Result<()> {
        if self.rules.tracks_values() && action.includes_marker() {
            self.next += Marker::LENGTH;
        }
        if !self.rules.code.handlers.is_empty() && action.changes_locals() {
            self.coverage.locals_changed();
            if action.constructs() {
                self.reach_handlers(awaited_super)?;
            }
        }
        match *action {
            Action::If { target, .. } | Action::Goto(target) => self.target = self.jump(self.context, target)?,
            Action::Switch(switch) => {
                for target in switch.targets() {
                    self.jump(self.context, target)?;
                }
            }
            Action::EnterSubroutine(entry) => self.target = self.call_subroutine(entry)?,
            Action::LeaveSubroutine(context) => {
                let (caller, return_pc) = self.subroutines.leave(context);
                self.target = self.jump(caller, return_pc)?;
            }
            _ => {}
        }
        self.rules.check_depth(&self.frame)
    }

    /// The block in which a jump from `from` to `pc` continues.
    pub fn block_at(&self, from: Block, pc: u32) -> Result<Block> {
        self.block_in(self.subroutines.owner(self.context_of(from), pc), pc)
    }

    fn block_in(&self, context: Context, pc: u32) -> Result<Block> {
        let Ok(index) = self.starts.binary_search(&pc) else { reject!("Control flow falls off the end of the code") };
        Ok(usize::from(context.0) * self.starts.len() + index)
    }

    fn jump(&mut self, from: Context, pc: u32) -> Result<Block> {
        let block = self.block_in(self.subroutines.owner(from, pc), pc)?;
        self.merge(block, None, self.frame.awaits_super)?;
        Ok(block)
    }

    fn call_subroutine(&mut self, entry: u32) -> Result<Block> {
        let context = self.subroutines.enter(self.rules.code, self.context, entry, self.next, &mut self.budget)?;
        let needed = (usize::from(context.0) + 1) * self.starts.len();
        if self.entries.len() < needed {
            self.budget.keep(4 * self.starts.len())?;
            self.entries.resize_with(needed, || None);
        }
        self.frame.stack.push(Type::ReturnAddress(context));
        let block = self.block_in(context, entry)?;
        self.merge(block, None, self.frame.awaits_super)?;
        Ok(block)
    }

    fn reach_handlers(&mut self, awaits_super: bool) -> Result<()> {
        let mut row = 0;
        while let Some(handler) = self.coverage.next_uninformed(self.pc, &mut row) {
            let pc = handler.target.into();
            let block = self.block_in(self.subroutines.owner(self.context, pc), pc)?;
            self.merge(block, Some(self.rules.caught(handler)?), awaits_super)?;
        }
        Ok(())
    }

    /// Joins the current frame into a block's; for a handler, with nothing but the exception on the stack.
    fn merge(&mut self, block: Block, exception: Option<Type<'a>>, awaits_super: bool) -> Result<()> {
        let new = &self.frame;
        let stack = if exception.is_some() { exception.as_slice() } else { &new.stack };
        self.budget.work(new.size())?;
        let Some(Entry { frame: old, is_stale }) = &mut self.entries[block] else {
            self.budget.keep(new.size())?;
            let frame = Frame {
                locals: new.locals.clone(),
                stack: stack.to_vec(),
                awaits_super,
                unassigned: new.unassigned.clone(),
            };
            self.entries[block] = Some(Entry { frame, is_stale: true });
            return Ok(());
        };
        ensure!(old.stack.len() == stack.len(), "Paths meet with stacks of different heights");
        // A stack map may declare an operand unusable, so only type-checked code without values can have one.
        let tolerates_conflict = matches!(self.rules.subtyping, Subtyping::Kinds);
        let names = self.rules.class.pool.names;
        for (old, &new) in old.stack.iter_mut().zip(stack) {
            let joined = self.rules.subtyping.join(*old, new, names)?;
            ensure!(joined != Some(Type::Top) || tolerates_conflict, "Paths meet with {old} and {new} on the stack");
            *is_stale |= old.widen(joined);
        }
        for (index, old) in old.locals.iter_mut().enumerate() {
            let joined = self.rules.subtyping.join(*old, new.local(index), names)?;
            *is_stale |= old.widen(joined);
        }
        *is_stale |=
            (awaits_super && !old.awaits_super) || new.unassigned.iter().any(|field| !old.unassigned.contains(field));
        old.awaits_super |= awaits_super;
        old.unassigned.add_all(&new.unassigned);
        Ok(())
    }
}
