//! Blocks, jumps, returns, handlers and the locking of synchronized methods.
//!
//! Until [`Translator::finish`], the target of a jump holds the index of a block.

use smallvec::{SmallVec, smallvec};

use super::Translator;
use super::operands::{Operand, Place, reg};
use crate::classfile::{AccessFlags, Switch};
use crate::code::error::{Result, ensure};
use crate::code::flow::{Block, Flow};
use crate::code::{BinaryOp, Condition, Handler, Instr, Pc, Reg, RegisterCode, SwitchTable};
use crate::layout::{Form, Kind, ValueLayout};

/// What the current pass knows about a block.
#[derive(Clone, Copy, Default)]
pub struct Label {
    start: Option<Pc>,
    has_header: bool,
    is_jumped_back_to: bool,
    /// Whether some path brings an int that would need narrowing to be the method's result.
    brings_wide_int: bool,
}

impl Label {
    /// Expects a loop wherever the bytecode branches back.
    pub fn guess(flow: &Flow) -> Result<SmallVec<[Label; 16]>> {
        let mut labels: SmallVec<[Label; 16]> = smallvec![Label::default(); flow.block_count()];
        for &pc in &flow.loops {
            labels[flow.block_at(0, pc)?].has_header = true;
        }
        Ok(labels)
    }
}

impl Translator<'_> {
    fn is_synchronized(&self) -> bool {
        self.flow.rules.method.flags.contains(AccessFlags::SYNCHRONIZED)
    }

    /// The value that the method builds, if it is a constructor.
    pub(super) fn built_value(&self) -> Option<&'static ValueLayout> {
        self.signature.result.and_then(Form::value).filter(|_| self.flow.rules.builds_value())
    }

    pub(super) fn prologue(&mut self) {
        for label in &mut self.labels {
            *label = Label { has_header: label.has_header, ..Label::default() };
        }
        let dst = reg(self.slots.reserved());
        if let Some(value) = self.built_value() {
            self.out.emit(Instr::DefaultValue { dst, value });
        } else if self.is_synchronized() {
            self.out.emit(if self.flow.rules.method.is_static() {
                Instr::LoadConstant { dst, kind: Kind::Ref, constant: self.flow.rules.class.class_index }
            } else {
                Instr::Move { dst, src: reg(0) }
            });
            self.out.emit(Instr::MonitorEnter { src: dst });
        }
        self.notice_entry();
    }

    /// Gives a header to exactly the blocks that were jumped back to, and says whether that is news.
    pub(super) fn correct_loops(&mut self) -> bool {
        let mut is_news = false;
        for label in &mut self.labels {
            is_news |= label.has_header != label.is_jumped_back_to;
            label.has_header = label.is_jumped_back_to;
        }
        is_news
    }

    fn label(&mut self, block: Block) -> &mut Label {
        if self.labels.len() <= block {
            self.labels.resize(self.flow.block_count(), Label::default());
        }
        &mut self.labels[block]
    }

    pub(super) fn start_block(&mut self) -> Result<()> {
        if matches!(self.out.last(), Some(Instr::Jump { to }) if to.index() == self.block) {
            self.out.retract();
        }
        self.out.start_block();
        self.out.bytecode_pc = self.flow.pc as u16;
        self.label(self.block).start = Some(self.out.here());
        for index in 0..self.flow.frame.stack.len() {
            let operand = self.operand_of(self.flow.frame.stack[index])?;
            let place = if operand.place == Place::Nowhere { Place::Nowhere } else { Place::Slot(self.out.top()) };
            self.out.push_like(Operand { place, ..operand });
        }
        let label = self.labels[self.block];
        if label.has_header {
            let kinds = self.occupied_slots()?;
            let index = self.out.code.add_loop(kinds);
            self.out.emit(Instr::LoopHeader { index });
        } else if let (Some(top), Some(result @ Form::Scalar(scalar))) =
            (self.out.stack.last_mut(), self.signature.result)
            && top.form == super::INT
            && scalar.kind() == Kind::Int
            && !label.brings_wide_int
        {
            top.form = result;
        }
        Ok(())
    }

    fn occupied_slots(&mut self) -> Result<Box<[Option<Kind>]>> {
        let mut kinds = Vec::new();
        let mut occupy = |slot: usize, form: Form| {
            kinds.resize(kinds.len().max(slot + form.width()), None);
            for (entry, kind) in kinds[slot..].iter_mut().zip(form.kinds()) {
                *entry = Some(kind);
            }
        };
        for local in 0..self.flow.frame.locals.len() {
            let operand = self.operand_of(self.flow.frame.locals[local])?;
            if operand.place != Place::Nowhere {
                occupy(self.slots.local(local, operand.form.width()), operand.form);
            }
        }
        if let Some(form) = self.built_value().map(Form::Flat).or(self.is_synchronized().then_some(Form::REF)) {
            occupy(self.slots.reserved(), form);
        }
        for operand in &self.out.stack {
            if operand.place != Place::Nowhere {
                occupy(operand.home, operand.form);
            }
        }
        self.flow.budget.keep(kinds.len() / 16)?;
        Ok(kinds.into())
    }

    /// Brings the stack into the state in which every block expects it.
    fn edge_to(&mut self, target: Block) -> Pc {
        let is_wide = match (self.out.stack.last(), self.signature.result) {
            (Some(top), Some(Form::Scalar(result))) => !top.fits(result),
            _ => false,
        };
        let is_backward = target <= self.block;
        let label = self.label(target);
        label.brings_wide_int |= is_wide;
        label.is_jumped_back_to |= is_backward;
        self.out.settle(0, |_| true);
        Pc(target as u32)
    }

    pub(super) fn jump(&mut self, target: Block) {
        let to = self.edge_to(target);
        self.out.emit(Instr::Jump { to });
    }

    pub(super) fn branch(&mut self, when: Condition, operands: usize, target: Block) {
        debug_assert!(matches!(operands, 1 | 2));
        self.need_objects(operands);
        let out = &mut self.out;
        let top = out.pop();
        let zero = Operand { place: Place::Constant(0), ..top };
        let (a, b) = if operands == 2 { (out.pop(), top) } else { (top, zero) };
        let (when, a, b) = if matches!(a.place, Place::Constant(_)) { (when.swapped(), b, a) } else { (when, a, b) };
        let to = Pc(target as u32);
        let instr = match (out.last(), b.place) {
            (
                Some(Instr::Binary { op: BinaryOp::Compare, kind: Kind::Long, dst, a: left, b: right }),
                Place::Constant(0),
            ) if a.place == Place::Slot(a.home) && dst == reg(a.home) => {
                out.retract();
                Instr::Branch { when, a: left, b: right, to }
            }
            (_, Place::Constant(bits)) => Instr::BranchConst { when, a: out.locate(a, Form::REF), b: bits as i32, to },
            _ => {
                let b = out.locate(b, Form::REF);
                Instr::Branch { when, a: out.locate(a, Form::REF), b, to }
            }
        };
        self.edge_to(target);
        self.out.emit(instr);
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Result<()> {
        let src = self.out.pop_scalar();
        let mut edge = |pc| self.flow.block_at(self.block, pc).map(|block| self.edge_to(block));
        let default = edge(switch.default)?;
        let cases = switch.cases().map(|(key, pc)| Ok((key, edge(pc)?))).collect::<Result<_>>()?;
        let table = self.out.code.add_switch(SwitchTable { cases, default });
        self.out.emit(Instr::Switch { src, table });
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        let src = match self.signature.result {
            Some(_) if self.built_value().is_some() => reg(self.slots.reserved()),
            Some(form) => {
                if let Form::Scalar(scalar) = form {
                    self.out.narrow(scalar);
                }
                self.out.pop_as(form)
            }
            None => reg(0),
        };
        self.epilogue(Some(src));
        self.out.emit(Instr::Return { src, count: self.signature.result_width() as u16 });
    }

    /// `result` is `None` on the way out with an exception.
    fn epilogue(&mut self, result: Option<Reg>) {
        self.notice_exit(result);
        if self.is_synchronized() {
            self.out.emit(Instr::MonitorExit { src: reg(self.slots.reserved()) });
        }
    }

    /// Repeats the exception table for each copy of the code, within which instructions ascend by bytecode offset.
    fn add_handlers(&mut self) -> Result<()> {
        let exception = reg(self.slots.stack_base());
        let starts: Vec<(Block, Pc)> =
            self.labels.iter().enumerate().filter_map(|(block, label)| Some((block, label.start?))).collect();
        let mut copies =
            starts.chunk_by(|&(a, _), &(b, _)| self.flow.share_context(a, b)).map(|blocks| blocks[0]).peekable();
        let mut handlers = Vec::new();
        while let Some((block, first)) = copies.next() {
            let end = copies.peek().map_or(self.out.here(), |&(_, next)| next);
            let offsets = &self.out.code.bytecode_pcs[first.index()..end.index()];
            let position = |pc: u16| Pc(first.0 + offsets.partition_point(|&offset| offset < pc) as u32);
            for row in &self.flow.rules.code.handlers {
                let (start, end) = (position(row.start), position(row.end));
                let target =
                    self.labels.get(self.flow.block_at(block, row.target.into())?).and_then(|label| label.start);
                if let Some(to) = target.filter(|_| start < end) {
                    handlers.push(Handler {
                        start,
                        end,
                        to,
                        catch: Some(row.catch_type).filter(|&class| class != 0),
                        exception,
                    });
                }
            }
        }
        self.out.code.handlers = handlers;
        Ok(())
    }

    /// Whatever is thrown out of the method runs its epilogue on the way.
    fn add_epilogue_handler(&mut self) {
        let exception = self.slots.stack_base();
        let end = self.out.here();
        let start = self.labels[0].start.unwrap_or(end);
        self.out.reserve(exception + 1);
        self.out.code.handlers.push(Handler { start, end, to: end, catch: None, exception: reg(exception) });
        self.epilogue(None);
        self.out.emit(Instr::Throw { src: reg(exception) });
    }

    /// Adds the handlers, checks the limits, and turns the blocks that jumps name into instructions.
    pub(super) fn finish(&mut self) -> Result<RegisterCode> {
        if !self.flow.rules.code.handlers.is_empty() {
            self.add_handlers()?;
        }
        if self.is_synchronized() || self.notices_exit() {
            self.add_epilogue_handler();
        }
        self.out.reserve(self.signature.result_width());
        let mut code = std::mem::take(&mut self.out.code);
        debug_assert_eq!(code.instrs.len(), code.bytecode_pcs.len());
        let frame_size = self.out.frame_size;
        let limit = usize::from(u16::MAX);
        ensure!(frame_size <= limit, "The frame needs {frame_size} slots, and the limit is {limit}");
        let sites = [code.fields.len(), code.calls.len(), code.switches.len(), code.loops.len()];
        ensure!(sites.iter().all(|&count| count <= limit), "The code is too large once its subroutines are inlined");
        code.frame_size = frame_size as u16;
        for kinds in &mut code.loops {
            *kinds = (0..frame_size).map(|slot| kinds.get(slot).copied().flatten()).collect();
        }
        let resolve =
            |to: &mut Pc| *to = self.labels[to.index()].start.expect("a block that is jumped to is translated");
        for instr in &mut code.instrs {
            if let Instr::Jump { to } | Instr::Branch { to, .. } | Instr::BranchConst { to, .. } = instr {
                resolve(to);
            }
        }
        for table in &mut code.switches {
            for (_, to) in &mut table.cases {
                resolve(to);
            }
            resolve(&mut table.default);
        }
        Ok(code)
    }
}
