//! Allocation, locks and the lookup caches of classes: each a short path inline, and the runtime behind it.

use iced_x86::Code::*;
use regalloc2::{Operand, RegClass};

use super::Selector;
use super::integers::{ADD, AND, CMP};
use crate::heap::{self, Mutator};
use crate::jit::backend::assembler::Condition;
use crate::jit::backend::instruction::{Address, Arg, Base, Instruction, OnThrow, Piece, Role, immediate};
use crate::jit::backend::registers::{RAX, Size};
use crate::jit::ir::{Op, Question, Value};
use crate::jit::site::Service;
use crate::layout::{ArrayLayout, Terms};
use crate::runtime::{Class, Lookup, Thread, journal, monitor};

pub fn in_thread(offset: usize) -> Arg {
    Arg::Memory(Address::in_thread(offset))
}

impl Selector<'_> {
    pub(super) fn allocate(&mut self, node: Value, class: &'static Class) {
        let length = self.graph[node].args.first().copied();
        let size_for = |length: i32| i32::try_from(class.shape().array_size(length as u32)).ok();
        let fixed_length = length.and_then(|length| self.small_constant(length)).filter(|&n| size_for(n).is_some());
        let slow = self.function.new_label();

        let mut x = Instruction::with_role(Role::Safepoint);
        let varying_length = length.filter(|_| fixed_length.is_none()).map(|length| x.read(self.register(length)));
        let (object, top) = (x.write_early(self.own_register(node)), x.write_early(self.temporary(RegClass::Int)));
        x.op(Mov_r64_rm64, [object.long(), in_thread(Mutator::TOP_OFFSET)]);
        match varying_length.zip(class.elements()) {
            Some((length, (_, layout))) => {
                let Terms { scale, displacement } = layout.size_terms();
                let end = Address::new(Base::Register(object), displacement as i32);
                if matches!(scale, 1 | 2 | 4 | 8) {
                    x.op(Lea_r64_m, [top.long(), Arg::Memory(end.indexed(length, scale as u8))]);
                } else {
                    x.op(Imul_r64_rm64_imm32, [top.long(), length.long(), immediate(scale)]);
                    x.op(Lea_r64_m, [top.long(), Arg::Memory(end.indexed(top, 1))]);
                }
                AND.with_constant(&mut x, Size::Long, top.long(), ArrayLayout::SIZE_MASK);
            }
            None => {
                let size = fixed_length.and_then(size_for).map_or(class.shape().instance_size(), |size| size as usize);
                x.op(Lea_r64_m, [top.long(), object.at(size)]);
            }
        }
        x.op(Size::Long.pick(CMP.into_register), [top.long(), in_thread(Mutator::END_OFFSET)]);
        // The runtime counts boxes for the report.
        x.piece(Piece::Jump(journal::counting(class).is_none().then_some(Condition::ABOVE), slow));
        x.op(Mov_rm64_r64, [in_thread(Mutator::TOP_OFFSET), top.long()]);
        x.op(Mov_rm32_imm32, [object.at(heap::CLASS_WORD_OFFSET), immediate(class.word().bits())]);
        if let Some(length) = varying_length {
            x.op(Mov_rm32_r32, [object.at(ArrayLayout::LENGTH_OFFSET), length.int()]);
        } else if let Some(length) = fixed_length {
            x.op(Mov_rm32_imm32, [object.at(ArrayLayout::LENGTH_OFFSET), immediate(length)]);
        }
        let on_throw = self.on_throw(&mut x, node, false);
        let operands = std::iter::once(object).chain(varying_length).collect();
        self.slow_path(x, slow, Service::Allocate { class, length: fixed_length }, operands, on_throw);
    }

    /// Handles a thin lock that is free or the thread's own.
    pub(super) fn monitor(&mut self, node: Value) {
        let is_enter = self.graph[node].op == Op::MonitorEnter;
        let [exchange, nested, slow, done] = [(); 4].map(|()| self.function.new_label());
        let mut x = Instruction::with_role(Role::Safepoint);
        let object = x.read(self.register(self.graph[node].args[0]));
        let old = x.operand(Operand::reg_fixed_def_at_start(self.temporary(RegClass::Int), RAX));
        let new = x.write_early(self.temporary(RegClass::Int)).int();
        let mark = object.at(heap::MARK_WORD_OFFSET);

        // The mark of this thread's first entry, less the old mark, is the new mark both on that entry and on its exit.
        x.op(Mov_r32_rm32, [old.int(), mark]);
        x.op(Imul_r32_rm32_imm32, [new, in_thread(Thread::ID_OFFSET), immediate(1 << monitor::OWNER_SHIFT)]);
        ADD.with_constant(&mut x, Size::Int, new, monitor::THIN as i32);
        x.op(Xor_r32_rm32, [new, old.int()]);
        CMP.with_constant(&mut x, Size::Int, if is_enter { old.int() } else { new }, 0);
        x.jump_if(!Condition::EQUAL, nested);
        x.bind(exchange);
        x.piece(Piece::Lock);
        x.op(Cmpxchg_rm32_r32, [mark, new]);
        x.jump_if(!Condition::EQUAL, slow);
        x.bind(done);

        x.piece(Piece::OutOfLine);
        x.bind(nested);
        x.op(Test_rm32_imm32, [new, immediate(!monitor::REENTRIES as i32)]);
        x.jump_if(!Condition::EQUAL, slow);
        if is_enter {
            CMP.with_constant(&mut x, Size::Int, new, monitor::REENTRIES as i32);
            x.jump_if(Condition::EQUAL, slow);
        }
        let step = if is_enter { monitor::ONE_REENTRY as i32 } else { -(monitor::ONE_REENTRY as i32) };
        x.op(Lea_r32_m, [new, Arg::Memory(Address::new(Base::Register(old), step))]);
        x.jump(exchange);

        x.bind(slow);
        let on_throw = self.on_throw(&mut x, node, false);
        self.call_service(&mut x, if is_enter { Service::Lock } else { Service::Unlock }, vec![object], on_throw);
        x.jump(done);
        self.emit(x);
    }

    pub(super) fn look_up(&mut self, node: Value, question: Question) {
        let [probe, next, miss] = [(); 3].map(|()| self.function.new_label());
        let (key, mut x) = (question.key(), Instruction::default());
        let class = x.read(self.register(self.graph[node].args[0]));
        let wanted = x.read(self.number(key.address as u64)).long();
        let entry = x.write_early(self.own_register(node));
        x.op(Mov_r64_rm64, [entry.long(), class.at(Class::lookup_offset(key.bucket))]);
        x.bind(probe);
        CMP.with_constant(&mut x, Size::Long, entry.long(), 0);
        x.jump_if(Condition::EQUAL, miss);
        x.op(Size::Long.pick(CMP.into_register), [wanted, entry.at(Lookup::KEY_OFFSET)]);
        x.jump_if(!Condition::EQUAL, next);
        x.op(Mov_r64_rm64, [entry.long(), entry.at(Lookup::ANSWER_OFFSET)]);
        self.append_slow_path(&mut x, miss, Service::LookUp(question), vec![entry, class], OnThrow::Unwind);
        x.bind(next);
        x.op(Mov_r64_rm64, [entry.long(), entry.at(Lookup::NEXT_OFFSET)]);
        x.jump(probe);
        self.emit(x);
    }

    pub(super) fn keep_alive(&mut self, object: Value) {
        if self.graph.bits(object).is_none() {
            let mut x = Instruction::default();
            x.mention(self.own_register(object));
            self.emit(x);
        }
    }
}
