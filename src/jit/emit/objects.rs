//! The heap: loads, stores and their barrier, allocation, locks and the lookup caches of classes.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, types};

use super::{Emitter, TRUSTED};
use crate::code::UnaryOp;
use crate::heap::{self, Mutator};
use crate::jit::helpers;
use crate::jit::ir::{Access, Atomic, Op, Question, Value};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Class, Lookup, Thread, journal, monitor};

impl Emitter<'_> {
    pub(super) fn object_operation(&mut self, node: Value) -> Option<ir::Value> {
        let args = &self.graph[node].args[..];
        match self.graph[node].op {
            Op::Load(access) => return Some(self.load(node, access)),
            Op::Atomic(atomic, scalar) => return Some(self.atomic(atomic, scalar, args)),
            Op::Lookup(question) => return Some(self.look_up(question, args[0])),
            Op::New(class) | Op::NewArray(class) => return Some(self.allocate(node, class)),
            Op::Store(access) => self.store(access, args),
            Op::MonitorEnter | Op::MonitorExit => self.monitor(node),
            Op::Fence { full } => drop(full.then(|| self.builder.ins().fence())),
            Op::KeepAlive => {
                let object = self.value(args[0]);
                self.store_overflow(0, object);
            }
            Op::LoopEntry => {}
            op => unreachable!("{op:?} is not emitted"),
        }
        None
    }

    fn address(&mut self, parts: &[Value]) -> ir::Value {
        let parts = self.values_of(parts);
        parts[1..].iter().fold(parts[0], |sum, &part| self.builder.ins().iadd(sum, part))
    }

    fn load(&mut self, node: Value, Access { scalar, offset, .. }: Access) -> ir::Value {
        let (address, result) = (self.address(&self.graph[node].args), self.type_of(node));
        if result.is_vector() {
            return self.load_vector(result, scalar, address, offset);
        }
        let ins = self.builder.ins();
        match scalar {
            Scalar::Boolean => ins.uload8(result, TRUSTED, address, offset),
            Scalar::Byte => ins.sload8(result, TRUSTED, address, offset),
            Scalar::Char => ins.uload16(result, TRUSTED, address, offset),
            Scalar::Short => ins.sload16(result, TRUSTED, address, offset),
            Scalar::Ref => {
                let compressed = ins.uload32(TRUSTED, address, offset);
                self.builder.ins().ishl_imm_u(compressed, i64::from(heap::REFERENCE_SHIFT))
            }
            _ => ins.load(result, TRUSTED, address, offset),
        }
    }

    fn compress(&mut self, object: Value) -> ir::Value {
        if let Some(address) = self.graph.bits(object) {
            return self.constant(Kind::Int, address >> heap::REFERENCE_SHIFT);
        }
        let address = self.value(object);
        let shifted = self.builder.ins().ushr_imm_u(address, i64::from(heap::REFERENCE_SHIFT));
        self.builder.ins().ireduce(types::I32, shifted)
    }

    fn store(&mut self, Access { scalar, offset, .. }: Access, args: &[Value]) {
        let (&stored, parts) = args.split_last().expect("a store has a value");
        let address = self.address(parts);
        // The store drops the upper bits by itself.
        let value = match (scalar, self.graph[stored].op) {
            _ if self.graph[stored].is_vector => {
                let vector = self.value(stored);
                self.narrow_vector(scalar, vector)
            }
            (Scalar::Ref, _) => self.compress(stored),
            (Scalar::Byte, Op::Unary(UnaryOp::ToByte))
            | (Scalar::Char | Scalar::Short, Op::Unary(UnaryOp::ToChar | UnaryOp::ToShort)) => {
                self.value(self.graph[stored].args[0])
            }
            _ => self.value(stored),
        };
        match scalar.size() {
            1 if !self.graph[stored].is_vector => self.builder.ins().istore8(TRUSTED, value, address, offset),
            2 if !self.graph[stored].is_vector => self.builder.ins().istore16(TRUSTED, value, address, offset),
            _ => self.builder.ins().store(TRUSTED, value, address, offset),
        };
        if scalar == Scalar::Ref && self.fresh != Some(parts[0]) && self.graph.bits(stored) != Some(0) {
            self.dirty_card(address, offset);
        }
    }

    fn dirty_card(&mut self, address: ir::Value, offset: i32) {
        let slot = self.builder.ins().iadd_imm_s(address, i64::from(offset));
        let card = self.builder.ins().ushr_imm_u(slot, i64::from(heap::CARD_SHIFT));
        let dirty = self.builder.ins().iconst(types::I8, 1);
        self.builder.ins().store(TRUSTED, dirty, card, heap::card_table_base() as i32);
    }

    fn atomic(&mut self, atomic: Atomic, scalar: Scalar, args: &[Value]) -> ir::Value {
        let address = self.address(&args[..2]);
        let operand =
            |&operand: &Value| if scalar == Scalar::Ref { self.compress(operand) } else { self.value(operand) };
        let operands: Vec<ir::Value> = args[2..].iter().map(operand).collect();
        let width = self.builder.func.dfg.value_type(operands[0]);
        let found = match atomic {
            Atomic::CompareAndExchange => self.builder.ins().atomic_cas(TRUSTED, address, operands[0], operands[1]),
            Atomic::Add => self.builder.ins().atomic_rmw(width, TRUSTED, AtomicRmwOp::Add, address, operands[0]),
            Atomic::Exchange => self.builder.ins().atomic_rmw(width, TRUSTED, AtomicRmwOp::Xchg, address, operands[0]),
        };
        if scalar != Scalar::Ref {
            return found;
        }
        self.dirty_card(address, 0);
        let found = self.builder.ins().uextend(types::I64, found);
        self.builder.ins().ishl_imm_u(found, i64::from(heap::REFERENCE_SHIFT))
    }

    fn allocate(&mut self, node: Value, class: &'static Class) -> ir::Value {
        let length = self.graph[node].args.first().copied();
        let top = self.load_from_thread(types::I64, Mutator::TOP_OFFSET);
        let size = match (length.map(|length| (length, self.graph.integer(length))), class.elements()) {
            (Some((_, Some(length))), _) => self.word(class.shape().array_size(length as u32)),
            (Some((length, None)), Some((_, layout))) => {
                let length = self.value(length);
                let length = self.builder.ins().uextend(types::I64, length);
                let bytes = self.multiply(length, layout.stride.into());
                let padded = self.builder.ins().iadd_imm_u(bytes, i64::from(layout.base) + 7);
                self.builder.ins().band_imm_s(padded, -8)
            }
            _ => self.word(class.shape().instance_size()),
        };
        let new_top = self.builder.ins().iadd(top, size);
        let is_counted = journal::counting(class).is_some();
        let end = if is_counted { self.word(0) } else { self.load_from_thread(types::I64, Mutator::END_OFFSET) };
        let is_full = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, new_top, end);
        let (slow, done) = (self.cold_block(), self.next_block());
        let object = self.builder.append_block_param(done, types::I64);
        self.divert(is_full, true, slow);

        self.store_in_thread(new_top, Mutator::TOP_OFFSET);
        let word = self.constant(Kind::Int, class.word().bits().into());
        self.builder.ins().store(TRUSTED, word, top, heap::CLASS_WORD_OFFSET as i32);
        if let Some(length) = length {
            let length = self.value(length);
            self.builder.ins().store(TRUSTED, length, top, heap::LENGTH_OFFSET as i32);
        }
        self.builder.ins().jump(done, &[top.into()]);

        self.builder.switch_to_block(slow);
        let word = self.constant(Kind::Int, class.word().bits().into());
        let arguments: Vec<ir::Value> = std::iter::once(word).chain(length.map(|length| self.value(length))).collect();
        self.call_preserving(helpers::allocate_address(), &arguments);
        self.check_exception(node);
        let allocated = self.load_overflow(0, Kind::Ref);
        self.builder.ins().jump(done, &[allocated.into()]);

        self.builder.switch_to_block(done);
        self.fresh = Some(node);
        object
    }

    fn monitor(&mut self, node: Value) {
        let object = self.value(self.graph[node].args[0]);
        let id = self.load_from_thread(types::I32, Thread::ID_OFFSET);
        let owner = self.builder.ins().ishl_imm_u(id, i64::from(monitor::OWNER_SHIFT));
        let (locked, free) =
            (self.builder.ins().iadd_imm_u(owner, i64::from(monitor::THIN)), self.constant(Kind::Int, 0));
        let is_enter = self.graph[node].op == Op::MonitorEnter;
        let (expected, new) = if is_enter { (free, locked) } else { (locked, free) };
        let mark = self.builder.ins().iadd_imm_u(object, heap::MARK_WORD_OFFSET as i64);
        let found = self.builder.ins().atomic_cas(TRUSTED, mark, expected, new);
        let has_failed = self.builder.ins().icmp(IntCC::NotEqual, found, expected);
        self.rarely(has_failed, |this| {
            this.call_preserving(helpers::monitor_address(is_enter), &[object]);
            if !is_enter {
                this.check_exception(node);
            }
        });
    }

    fn look_up(&mut self, question: Question, word: Value) -> ir::Value {
        let (key, helper) = helpers::look_up_address(question);
        let word = self.value(word);
        let class = self.builder.ins().uextend(types::I64, word);
        let first = self.builder.ins().load(types::I64, TRUSTED, class, Class::lookup_offset(key.bucket) as i32);
        let (probe, next, miss, done) = (self.next_block(), self.next_block(), self.cold_block(), self.next_block());
        let [entry, answer] = [probe, done].map(|block| self.builder.append_block_param(block, types::I64));
        self.builder.ins().jump(probe, &[first.into()]);

        self.builder.switch_to_block(probe);
        self.divert(entry, false, miss);
        let (found, wanted) =
            (self.builder.ins().load(types::I64, TRUSTED, entry, Lookup::KEY_OFFSET as i32), self.word(key.address));
        let is_other = self.builder.ins().icmp(IntCC::NotEqual, found, wanted);
        self.builder.set_cold_block(next);
        self.divert(is_other, true, next);
        let cached = self.builder.ins().load(types::I64, TRUSTED, entry, Lookup::ANSWER_OFFSET as i32);
        self.builder.ins().jump(done, &[cached.into()]);

        self.builder.switch_to_block(next);
        let following = self.builder.ins().load(types::I64, TRUSTED, entry, Lookup::NEXT_OFFSET as i32);
        self.builder.ins().jump(probe, &[following.into()]);

        self.builder.switch_to_block(miss);
        let wanted = self.word(key.address);
        self.call_preserving(helper, &[word, wanted]);
        let learned = self.load_overflow(0, Kind::Long);
        self.builder.ins().jump(done, &[learned.into()]);

        self.builder.switch_to_block(done);
        answer
    }
}
