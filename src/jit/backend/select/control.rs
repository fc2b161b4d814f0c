//! Tests, and all that acts on one: branches, switches, guards and conditional moves.

use iced_x86::Code::*;
use regalloc2::{RegClass, VReg};

use super::Selector;
use super::integers::{CMP, SUB, move_if};
use crate::code::BinaryOp;
use crate::heap::REFERENCE_SHIFT;
use crate::jit::backend::assembler::{Condition, Label};
use crate::jit::backend::instruction::{Address, Arg, Base, Instruction, Piece, Role, immediate};
use crate::jit::backend::registers::Size;
use crate::jit::ir::{Access, Block, Exit, Op, Test, Value};
use crate::layout::{Kind, Scalar};

/// Up to this many cases are tested one by one.
const MAX_LINEAR_CASES: usize = 3;
/// A table may have this many entries for each case.
const MAX_SPARSENESS: i64 = 6;

#[derive(Clone, Copy)]
struct Case {
    key: i32,
    to: Label,
}

impl Selector<'_> {
    /// Appends a test, and returns what holds if the value is not 0.
    fn condition(&mut self, x: &mut Instruction, value: Value) -> Condition {
        match self.graph[value].op {
            Op::Compare(test) => {
                // Each user repeats the test, and all must see the same operands.
                let epoch = self.epoch;
                self.epoch = epoch.filter(|_| self.facts.uses[value] == 1);
                let condition = self.comparison(x, test, self.args(value));
                self.epoch = epoch;
                condition
            }
            _ => {
                self.compare_with_constant(x, Test::Equal, value, 0);
                !Condition::EQUAL
            }
        }
    }

    fn comparison(&mut self, x: &mut Instruction, test: Test, [a, b]: [Value; 2]) -> Condition {
        let [holds, holds_swapped] = match test {
            _ if self.graph[a].kind.is_floating() => return self.float_condition(x, test, [a, b]),
            Test::Equal => [Condition::EQUAL; 2],
            Test::Less => [Condition::LESS, Condition::GREATER],
            Test::Below => [Condition::BELOW, Condition::ABOVE],
            Test::LessOrEqual => [!Condition::GREATER, !Condition::LESS],
        };
        let is_swapped = self.graph.bits(a).is_some() || self.is_in_memory(a) && self.graph.bits(b).is_none();
        let ([a, b], holds) = if is_swapped { ([b, a], holds_swapped) } else { ([a, b], holds) };

        let is_narrow = |value: Value| self.facts.narrow.contains(value) || self.graph.bits(value).is_some();
        if self.graph[a].kind == Kind::Ref && is_narrow(a) && is_narrow(b) {
            if let Some(address) = self.graph.bits(b) {
                let a = x.input(self.narrow_input(a), Size::Int);
                CMP.with_constant(x, Size::Int, a, (address >> REFERENCE_SHIFT) as i32);
            } else {
                let args = [x.read(self.narrow_register(a)).int(), x.input(self.narrow_input(b), Size::Int)];
                x.op(Cmp_r32_rm32, args);
            }
        } else if let Some(number) = self.small_constant(b) {
            self.compare_with_constant(x, test, a, number);
        } else {
            let size = Size::of(self.graph[a].kind);
            let args = [x.read(self.register(a)).sized(size), x.input(self.input(b), size)];
            x.op(size.pick(CMP.into_register), args);
        }
        holds
    }

    fn compare_with_constant(&mut self, x: &mut Instruction, test: Test, value: Value, number: i32) {
        let (node, size) = (&self.graph[value], Size::of(self.graph[value].kind));
        let is_byte = |access: &Access| matches!(access.scalar, Scalar::Boolean | Scalar::Byte);
        if test == Test::Equal && number == 0 && node.op == Op::Binary(BinaryOp::And) && self.may_fold(value) {
            let [a, b] = self.commuted(self.args(value));
            let tested = x.input(self.input(a), size);
            match self.small_constant(b) {
                Some(mask) => x.op(size.pick([Test_rm32_imm32, Test_rm64_imm32]), [tested, immediate(mask)]),
                None => {
                    let mask = x.read(self.register(b)).sized(size);
                    x.op(size.pick([Test_rm32_r32, Test_rm64_r64]), [tested, mask]);
                }
            }
        } else if let Some(access) = self.foldable_load(value).filter(is_byte)
            && test == Test::Equal
            && (0..=i8::MAX.into()).contains(&number)
        {
            let memory = x.memory(self.address(access.offset, &node.args));
            x.op(Cmp_rm8_imm8, [memory, immediate(number)]);
        } else {
            let tested = x.input(self.input(value), size);
            CMP.with_constant(x, size, tested, number);
        }
    }

    /// A comparison as 1 or 0.
    pub(super) fn truth(&mut self, node: Value) {
        let mut x = Instruction::default();
        let holds = self.condition(&mut x, node);
        let result = x.write(self.own_register(node));
        x.op(holds.opcode(Seto_rm8, 1), [result.byte()]);
        x.op(Movzx_r32_rm8, [result.int(), result.byte()]);
        self.emit(x);
    }

    pub(super) fn choice(&mut self, node: Value) {
        let (args, size, mut x) = (&self.graph[node].args, Size::of(self.graph[node].kind), Instruction::default());
        let holds = self.condition(&mut x, args[0]);
        let [first, other] = self.commuted([args[1], args[2]]);
        let keeps_first = if first == args[1] { holds } else { !holds };
        let result = x.update(self.own_register(node), self.register(first)).sized(size);
        if size == Size::Xmm {
            let (other, done) = (x.read(self.register(other)).xmm(), self.function.new_label());
            x.jump_if(keeps_first, done);
            x.op(VEX_Vmovaps_xmm_xmmm128, [result, other]);
            x.bind(done);
        } else {
            let other = x.input(self.input(other), size);
            x.op(move_if(!keeps_first, size), [result, other]);
        }
        self.emit(x);
    }

    pub(super) fn guard(&mut self, node: Value, expected: bool) {
        let mut x = Instruction::default();
        let holds = self.condition(&mut x, self.graph[node].args[0]);
        let departure = self.departure(&mut x, self.graph[node].state.expect("a guard has a state"));
        x.piece(Piece::Depart(Some(if expected { !holds } else { holds }), departure));
        self.emit(x);
    }

    pub(super) fn still_valid(&mut self, node: Value) {
        let mut x = Instruction::default();
        let departure = self.departure(&mut x, self.graph[node].state.expect("a guard has a state"));
        x.piece(Piece::DepartOnceInvalid(departure));
        self.emit(x);
    }

    /// Ends a block, and returns what it passes to the phis of its successor.
    pub(super) fn exit(&mut self, block: Block) -> Vec<VReg> {
        let mut x = Instruction::with_role(Role::Branch);
        let mut arguments = Vec::new();
        match self.graph[block].exit {
            Exit::Jump(to) => {
                let edge = self.graph.predecessor_index(to, block);
                for &phi in &self.graph[to].phis {
                    let arg = self.graph[phi].args[edge];
                    arguments.push(if self.facts.narrow.contains(phi) {
                        self.narrow_register(arg)
                    } else {
                        self.register(arg)
                    });
                }
                x.jump(self.label_of(to));
            }
            Exit::Branch { condition, yes, no, chance } => {
                let holds = self.condition(&mut x, condition);
                // If neither side follows, the likelier one gets the first jump.
                let (when, yes, no) = if chance >= 0.5 { (holds, yes, no) } else { (!holds, no, yes) };
                x.piece(Piece::Branch { when, yes: self.label_of(yes), no: self.label_of(no) });
            }
            Exit::Switch { key, ref cases, ref targets } => {
                let cases: Vec<Case> =
                    cases.iter().map(|&(key, to)| Case { key, to: self.label_of(targets[to]) }).collect();
                let key = x.read(self.register(key)).int();
                self.switch(&mut x, key, &cases, self.label_of(targets[targets.len() - 1]));
            }
            Exit::Return(ref values) => x = self.return_results(values),
            Exit::Unwind => x = self.unwind(),
            Exit::Deoptimize(state) => {
                x.role = Role::Leave;
                let departure = self.departure(&mut x, state);
                x.piece(Piece::Depart(None, departure));
            }
            Exit::Open => unreachable!("a reachable block has an exit"),
        }
        self.emit(x);
        arguments
    }

    /// The cases ascend.
    fn switch(&mut self, x: &mut Instruction, key: Arg, cases: &[Case], default: Label) {
        if cases.len() <= MAX_LINEAR_CASES {
            for case in cases {
                CMP.with_constant(x, Size::Int, key, case.key);
                x.jump_if(Condition::EQUAL, case.to);
            }
            return x.jump(default);
        }
        let span = i64::from(cases[cases.len() - 1].key) - i64::from(cases[0].key) + 1;
        let has_table = x.operands.len() > 1;
        if span <= MAX_SPARSENESS * cases.len() as i64 && !has_table {
            return self.jump_by_table(x, key, cases, default);
        }
        let ((lower, upper), is_upper) = (cases.split_at(cases.len() / 2), self.function.new_label());
        CMP.with_constant(x, Size::Int, key, upper[0].key);
        x.jump_if(!Condition::LESS, is_upper);
        self.switch(x, key, lower, default);
        x.bind(is_upper);
        self.switch(x, key, upper, default);
    }

    fn jump_by_table(&mut self, x: &mut Instruction, key: Arg, cases: &[Case], default: Label) {
        let (table, first) = (self.function.new_label(), cases[0].key);
        let mut entries = Vec::new();
        for case in cases {
            entries.resize(case.key.abs_diff(first) as usize, default);
            entries.push(case.to);
        }
        let [index, start] = [(); 2].map(|()| x.write_early(self.temporary(RegClass::Int)));
        x.op(Mov_r32_rm32, [index.int(), key]);
        if first != 0 {
            SUB.with_constant(x, Size::Int, index.int(), first);
        }
        CMP.with_constant(x, Size::Int, index.int(), entries.len() as i32);
        x.jump_if(!Condition::BELOW, default);
        x.op(Lea_r64_m, [start.long(), Arg::Constant(table)]);
        x.op(Movsxd_r64_rm32, [index.long(), Arg::Memory(Address::new(Base::Register(start), 0).indexed(index, 4))]);
        x.op(Add_r64_rm64, [index.long(), start.long()]);
        x.op(Jmp_rm64, [index.long()]);
        self.function.tables.push((table, entries));
    }
}
