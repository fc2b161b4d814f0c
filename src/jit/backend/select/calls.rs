//! The calling convention, and calls of methods, of Rust functions and of the runtime's services.

use iced_x86::Code::*;
use iced_x86::Register;
use regalloc2::{PReg, RegClass, VReg};

use super::Selector;
use super::integers::CMP;
use super::memory::as_slot;
use super::objects::in_thread;
use crate::heap::Mutator;
use crate::interpreter::{ARGUMENT_REGISTERS, RESULT_REGISTERS};
use crate::jit::backend::assembler::{Condition, Label};
use crate::jit::backend::instruction::{
    Address, Arg, Base, Input, Instruction, OnThrow, Piece, Role, SitePlan, Slot, immediate,
};
use crate::jit::backend::registers::{self, C_ARGUMENTS, METHOD, RAX, Size};
use crate::jit::ir::{Graph, Helper, Op, Value};
use crate::jit::site::Service;
use crate::jit::{Refusal, Request, helpers, stress};
use crate::layout::{Kind, Location, Signature};
use crate::platform::calls;
use crate::runtime::{Method, Thread};

pub fn check_widths(graph: &Graph, request: Request) -> Result<(), Refusal> {
    let width = |signature: &Signature| signature.argument_width().max(signature.result_width());
    let mut widest = width(request.body.signature);
    for node in graph.blocks.values().flat_map(|block| &block.nodes).map(|&node| &graph[node]) {
        let at = graph[node.position];
        widest = widest.max(match node.op {
            Op::Call { signature, .. } => width(signature.0),
            Op::Step { .. } => at.body.code.operands(at.pc).writes.len(),
            _ => 0,
        });
    }
    if widest > Thread::OVERFLOW_WORDS { Err(Refusal("it passes too many slots in one call")) } else { Ok(()) }
}

/// Where one slot of a call travels.
#[derive(Clone, Copy)]
enum Way {
    Register(PReg),
    Overflow(usize),
}

impl Way {
    fn of(location: Location, integers: &[u8]) -> Way {
        match location {
            Location::Integer(index) => Way::Register(registers::integer(integers[index])),
            Location::Float(index) => Way::Register(registers::float(index as u8)),
            Location::Overflow(index) => Way::Overflow(index),
        }
    }

    fn of_arguments(signature: &Signature) -> Vec<Way> {
        let locations = ARGUMENT_REGISTERS.assign(signature.argument_kinds());
        locations.map(|(_, location)| Way::of(location, &calls::INTEGER_ARGUMENTS)).collect()
    }

    fn of_results(signature: &Signature) -> Vec<Way> {
        let locations = RESULT_REGISTERS.assign(signature.result_kinds());
        locations.map(|(_, location)| Way::of(location, &calls::INTEGER_RESULTS)).collect()
    }
}

fn overflow_word<R>(index: usize) -> Address<R> {
    Address::in_thread(Thread::OVERFLOW_OFFSET + index * size_of::<u64>())
}

impl Selector<'_> {
    fn send(&mut self, x: &mut Instruction, ways: &[Way], values: &[Value]) {
        for (&way, &value) in ways.iter().zip(values) {
            match way {
                Way::Register(register) => drop(x.read_in(self.register(value), register)),
                Way::Overflow(index) => self.store_at(overflow_word(index), as_slot(self.graph[value].kind), value),
            }
        }
    }

    /// Emits `x`, after which those `Parameter` or `Result` nodes that are wanted have their values.
    fn emit_and_receive(&mut self, mut x: Instruction, nodes: &[Value], way_of: impl Fn(usize) -> Way) {
        let mut overflowing = Vec::new();
        for &node in nodes {
            let (Op::Parameter(slot) | Op::Result(slot)) = self.graph[node].op else { continue };
            match (way_of(slot.into()), self.registers[node]) {
                (_, None) => {}
                (Way::Register(register), Some(own)) => drop(x.write_in(own, register)),
                (Way::Overflow(index), Some(_)) => overflowing.push((node, index)),
            }
        }
        self.emit(x);
        for (node, index) in overflowing {
            self.load_from(node, as_slot(self.graph[node].kind), overflow_word(index));
        }
    }

    fn results_of(&mut self, call: Value) -> Vec<Value> {
        self.facts.results.remove(&call).unwrap_or_default()
    }

    pub(super) fn prologue(&mut self) {
        let (nodes, mut x) = (&self.graph[Graph::ENTRY].nodes, Instruction::default());
        let parameters: Vec<Value> =
            nodes.iter().copied().filter(|&node| matches!(self.graph[node].op, Op::Parameter(_))).collect();
        x.piece(Piece::PushFrame);
        if self.request.at_loop.is_none() {
            let ways = Way::of_arguments(self.request.body.signature);
            return self.emit_and_receive(x, &parameters, |slot| ways[slot]);
        }
        let frame = self.temporary(RegClass::Int);
        x.write_in(frame, registers::integer(calls::INTEGER_ARGUMENTS[0]));
        self.emit(x);
        for node in parameters {
            if let (Op::Parameter(slot), Some(_)) = (self.graph[node].op, self.registers[node]) {
                let slot = Address::new(Base::Register(frame), i32::from(slot) * size_of::<u64>() as i32);
                self.load_from(node, as_slot(self.graph[node].kind), slot);
            }
        }
    }

    pub(super) fn return_results(&mut self, values: &[Value]) -> Instruction {
        let mut x = Instruction::with_role(Role::Leave);
        self.send(&mut x, &Way::of_results(self.request.body.signature), values);
        x.piece(Piece::PopFrame);
        x.op(Retnq, []);
        x
    }

    /// Leaves as if the caller had called the function that finds the handler.
    pub(super) fn unwind(&mut self) -> Instruction {
        let mut x = Instruction::with_role(Role::Leave);
        x.piece(Piece::PopFrame);
        x.op(Mov_r64_imm64, [Arg::Fixed(Register::RDI), immediate(helpers::unwind_address() as i64)]);
        x.op(Jmp_rm64, [self.constant(calls::helper_stub() as u128)]);
        x
    }

    fn call_that_keeps_nothing(&mut self) -> Instruction {
        self.function.has_calls = true;
        Instruction { clobbers: registers::all(), ..Instruction::with_role(Role::Call) }
    }

    fn note_call(&mut self, x: &mut Instruction, node: Value, service: Service, is_caught: bool) {
        let on_throw = self.on_throw(x, node, is_caught);
        x.piece(Piece::Site(Box::new(SitePlan { service, operands: Vec::new(), on_throw })));
    }

    pub(super) fn call_method(&mut self, node: Value, signature: &'static Signature, is_caught: bool) {
        let (args, mut x) = (&self.graph[node].args, self.call_that_keeps_nothing());
        self.send(&mut x, &Way::of_arguments(signature), &args[1..]);
        let method = x.read_in(self.register(args[0]), METHOD);
        x.op(Call_rm64, [method.at(Method::ENTRY_OFFSET)]);
        self.note_call(&mut x, node, Service::Call(signature), is_caught);
        let (results, ways) = (self.results_of(node), Way::of_results(signature));
        self.emit_and_receive(x, &results, |slot| ways[slot]);
    }

    pub(super) fn call_helper(&mut self, node: Value, helper: Helper) {
        let mut x = self.call_that_keeps_nothing();
        let mut integers = C_ARGUMENTS.into_iter();
        let mut floats = (0..).map(registers::float);
        let mut target = helper.address;
        if helper.enters_runtime {
            x.read_in(self.number(target as u64), integers.next().expect("C has registers for arguments"));
            target = calls::helper_stub();
        } else {
            (x.role, x.clobbers) = (Role::Plain, registers::lost_in_c());
        }
        for &arg in &self.graph[node].args {
            let (value, kind) = (self.register(arg), self.graph[arg].kind);
            let register = if kind.is_floating() { floats.next() } else { integers.next() };
            x.read_in(value, register.expect("a helper's arguments fit in registers"));
            // The helper holds it as a bare address.
            if helper.enters_runtime && kind == Kind::Ref {
                x.mention(value);
            }
        }
        x.op(Call_rm64, [self.constant(target as u128)]);
        if helper.enters_runtime {
            self.note_call(&mut x, node, Service::Helper, false);
        }
        if let Some(own) = self.registers[node] {
            let kind = self.graph[node].kind;
            let result = x.write_in(own, if kind.is_floating() { registers::float(0) } else { RAX });
            // C leaves the upper half undefined.
            if kind == Kind::Int {
                x.op(Mov_r32_rm32, [result.int(); 2]);
            }
        }
        self.emit(x);
    }

    pub(super) fn service_stub(&mut self) -> Arg {
        self.constant(calls::service_stub() as u128)
    }

    /// Asks the runtime for something. Every register survives, so the code around it need not spill.
    pub(super) fn call_service(
        &mut self,
        x: &mut Instruction,
        service: Service,
        operands: Vec<Slot>,
        on_throw: OnThrow,
    ) {
        x.op(Call_rm64, [self.service_stub()]);
        x.piece(Piece::Site(Box::new(SitePlan { service, operands, on_throw })));
    }

    /// Ends the inline part of `x`, and adds a way from `start` through a service and back.
    pub(super) fn append_slow_path(
        &mut self,
        x: &mut Instruction,
        start: Label,
        service: Service,
        operands: Vec<Slot>,
        on_throw: OnThrow,
    ) {
        let done = self.function.new_label();
        x.bind(done);
        x.piece(Piece::OutOfLine);
        x.bind(start);
        self.call_service(x, service, operands, on_throw);
        x.jump(done);
    }

    pub(super) fn slow_path(
        &mut self,
        mut x: Instruction,
        start: Label,
        service: Service,
        operands: Vec<Slot>,
        on_throw: OnThrow,
    ) {
        self.append_slow_path(&mut x, start, service, operands, on_throw);
        self.emit(x);
    }

    pub(super) fn poll(&mut self) {
        let (mut x, slow) = (Instruction::with_role(Role::Safepoint), self.function.new_label());
        CMP.with_constant(&mut x, Size::Int, in_thread(Mutator::POLL_OFFSET), 0);
        x.piece(Piece::Jump((!stress::collects()).then_some(!Condition::EQUAL), slow));
        self.slow_path(x, slow, Service::Poll, Vec::new(), OnThrow::Unwind);
    }

    pub(super) fn enter(&mut self) {
        let (mut x, slow) = (Instruction::with_role(Role::Safepoint), self.function.new_label());
        x.op(Cmp_r64_rm64, [Arg::Fixed(Register::RSP), in_thread(Mutator::STACK_LIMIT_OFFSET)]);
        x.jump_if(Condition::BELOW, slow);
        self.slow_path(x, slow, Service::Enter, Vec::new(), OnThrow::Unwind);
    }

    pub(super) fn step(&mut self, node: Value, is_caught: bool, awaits_link: bool) {
        let mut x = Instruction::with_role(Role::Safepoint);
        let mut operands = Vec::new();
        for &arg in &self.graph[node].args {
            let mut value = self.register(arg);
            // A slot holds an int with its sign, and a float with zeros above it.
            if let kind @ (Kind::Int | Kind::Float) = self.graph[arg].kind {
                value = self.as_whole_slot(value, kind);
            }
            operands.push(x.mention(value));
        }
        let on_throw = self.on_throw(&mut x, node, is_caught);
        self.call_service(&mut x, Service::Step { awaits_link }, operands, on_throw);
        let results = self.results_of(node);
        self.emit_and_receive(x, &results, Way::Overflow);
    }

    fn as_whole_slot(&mut self, value: VReg, kind: Kind) -> VReg {
        let slot = self.temporary(RegClass::Int);
        if kind == Kind::Int {
            self.convert(Movsxd_r64_rm32, (slot, Size::Long), (Input::Value(value), Size::Int));
        } else {
            let mut x = Instruction::default();
            let args = [x.write(slot).int(), x.read(value).xmm()];
            x.op(VEX_Vmovd_rm32_xmm, args);
            self.emit(x);
        }
        slot
    }
}
