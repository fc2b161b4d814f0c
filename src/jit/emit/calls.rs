//! The calling convention, and calls to Java methods, to the runtime and to plain Rust functions.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, types};
use cranelift_codegen::isa::CallConv;

use super::{Emitter, TRUSTED, scalar_type};
use crate::heap::Mutator;
use crate::interpreter::{ARGUMENT_REGISTERS, RESULT_REGISTERS, step_results};
use crate::jit::ir::{Op, Value};
use crate::jit::origin::Origin;
use crate::jit::{Refusal, helpers, stress};
use crate::layout::{Kind, Location, Registers, Signature};
use crate::platform::calls;
use crate::platform::liveness::Call;
use crate::runtime::{Method, Thread};

/// The types of the slots that travel in registers.
fn in_registers(registers: Registers, kinds: impl Iterator<Item = Kind>) -> impl Iterator<Item = ir::Type> {
    let locations = registers.assign(kinds).filter(|(_, location)| !matches!(location, Location::Overflow(_)));
    locations.map(|(kind, _)| scalar_type(kind))
}

impl Emitter<'_> {
    pub(super) fn check_widths(&self) -> Result<(), Refusal> {
        let nodes = || self.graph.blocks.values().flat_map(|block| &block.nodes).map(|&node| &self.graph[node]);
        let width = |node: &crate::jit::ir::Node| match node.op {
            Op::Call { signature, .. } => node.args.len().max(signature.0.result_width()),
            Op::Step { .. } => {
                let position = self.graph[node.position];
                node.args.len().max(position.body.code.operands(position.pc).writes.len())
            }
            _ => 0,
        };
        let own = self.request.body.signature;
        let widest = nodes().map(width).chain([own.argument_width(), own.result_width()]).max();
        if widest > Some(Thread::OVERFLOW_WORDS) {
            Err(Refusal("it passes too many slots in one call"))
        } else {
            Ok(())
        }
    }

    pub(super) fn load_overflow(&mut self, index: usize, kind: Kind) -> ir::Value {
        self.load_from_thread(scalar_type(kind), Thread::OVERFLOW_OFFSET + index * size_of::<u64>())
    }

    /// The upper half of a 32-bit value's word keeps what it had.
    pub(super) fn store_overflow(&mut self, index: usize, value: ir::Value) {
        self.store_in_thread(value, Thread::OVERFLOW_OFFSET + index * size_of::<u64>());
    }

    /// Stores the slots that overflow, and returns the others.
    fn send(&mut self, registers: Registers, kinds: impl Iterator<Item = Kind>, slots: &[ir::Value]) -> Vec<ir::Value> {
        let send = |((_, location), &slot)| match location {
            Location::Overflow(index) => {
                self.store_overflow(index, slot);
                None
            }
            _ => Some(slot),
        };
        registers.assign(kinds).zip(slots).filter_map(send).collect()
    }

    /// All slots, of which those in registers are given.
    fn receive(
        &mut self,
        registers: Registers,
        kinds: impl Iterator<Item = Kind>,
        given: &[ir::Value],
    ) -> Vec<ir::Value> {
        let mut given = given.iter().copied();
        let receive = |(kind, location)| match location {
            Location::Overflow(index) => Some(self.load_overflow(index, kind)),
            _ => given.next(),
        };
        registers.assign(kinds).filter_map(receive).collect()
    }

    pub(super) fn prologue(&mut self) {
        let (signature, is_at_loop) = (self.request.body.signature, self.request.at_loop.is_some());
        let arguments: Vec<Kind> = if is_at_loop { vec![Kind::Long] } else { signature.argument_kinds().collect() };
        let parameters = std::iter::once(types::I64).chain(in_registers(ARGUMENT_REGISTERS, arguments.iter().copied()));
        self.builder.func.signature = ir::Signature {
            params: parameters.map(AbiParam::new).collect(),
            returns: in_registers(RESULT_REGISTERS, signature.result_kinds()).map(AbiParam::new).collect(),
            call_conv: CallConv::Tail,
        };
        let entry = self.builder.current_block().expect("the entry is current");
        self.builder.append_block_params_for_function_params(entry);
        let given = self.builder.block_params(entry)[1..].to_vec();
        self.parameters = self.receive(ARGUMENT_REGISTERS, arguments.into_iter(), &given);
    }

    pub(super) fn parameter(&mut self, slot: usize, kind: Kind) -> ir::Value {
        match self.request.at_loop {
            Some(_) => self.builder.ins().load(
                scalar_type(kind),
                TRUSTED,
                self.parameters[0],
                (slot * size_of::<u64>()) as i32,
            ),
            None => self.parameters[slot],
        }
    }

    pub(super) fn return_results(&mut self, slots: &[ir::Value]) {
        let results = self.send(RESULT_REGISTERS, self.request.body.signature.result_kinds(), slots);
        self.builder.ins().return_(&results);
    }

    fn call_address(
        &mut self,
        call_conv: CallConv,
        address: ir::Value,
        arguments: &[ir::Value],
        results: impl IntoIterator<Item = ir::Type>,
    ) -> Vec<ir::Value> {
        let params: Vec<_> =
            arguments.iter().map(|&argument| AbiParam::new(self.builder.func.dfg.value_type(argument))).collect();
        let integers = params.iter().filter(|param| param.value_type.is_int()).count();
        let call = Call { arguments: integers as u8, preserves: call_conv == CallConv::PreserveAll };
        self.builder.set_srcloc(Origin { position: self.position, call }.into());
        let returns = results.into_iter().map(AbiParam::new).collect();
        let signature = self.builder.import_signature(ir::Signature { params, returns, call_conv });
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call).to_vec()
    }

    /// For slow paths: every register survives, so the fast path need not spill. A result comes in the overflow area.
    pub(super) fn call_preserving(&mut self, function: usize, arguments: &[ir::Value]) {
        let (stub, function) = (self.word(calls::preserving_stub()), self.word(function));
        self.call_address(CallConv::PreserveAll, stub, &[&[function], arguments].concat(), None);
    }

    pub(super) fn call_runtime(&mut self, function: usize, arguments: &[ir::Value], result: ir::Type) -> ir::Value {
        let (stub, function) = (self.word(calls::runtime_stub()), self.word(function));
        self.call_address(CallConv::SystemV, stub, &[&[function], arguments].concat(), Some(result))[0]
    }

    pub(super) fn call(&mut self, node: Value) -> Option<ir::Value> {
        let data = &self.graph[node];
        let arguments = self.values_of(&data.args);
        match data.op {
            Op::Call { signature, is_caught } => self.call_method(node, signature.0, &arguments, is_caught),
            Op::Step { is_caught, awaits_link } => self.step(node, &arguments, is_caught, awaits_link),
            Op::Helper(helper) if helper.enters_runtime => {
                let result = self.call_runtime(helper.address, &arguments, scalar_type(data.kind));
                self.check_exception(node);
                return Some(result);
            }
            Op::Helper(helper) => {
                let address = self.word(helper.address);
                return Some(
                    self.call_address(CallConv::SystemV, address, &arguments, Some(scalar_type(data.kind)))[0],
                );
            }
            Op::Poll if stress::collects() => self.call_preserving(helpers::poll_address(), &[]),
            Op::Poll => {
                let is_asked = self.load_from_thread(types::I32, Mutator::POLL_OFFSET);
                self.rarely(is_asked, |this| this.call_preserving(helpers::poll_address(), &[]));
            }
            _ => {
                let pointer = self.builder.ins().get_stack_pointer(types::I64);
                let limit = self.load_from_thread(types::I64, Mutator::STACK_LIMIT_OFFSET);
                let is_past = self.builder.ins().icmp(IntCC::UnsignedLessThan, pointer, limit);
                self.rarely(is_past, |this| {
                    this.call_preserving(helpers::enter_address(), &[]);
                    this.check_exception(node);
                });
            }
        }
        None
    }

    fn call_method(&mut self, node: Value, signature: &Signature, arguments: &[ir::Value], is_caught: bool) {
        let method = arguments[0];
        let in_order = self.send(ARGUMENT_REGISTERS, signature.argument_kinds(), &arguments[1..]);
        let entry = self.builder.ins().load(types::I64, TRUSTED, method, Method::ENTRY_OFFSET as i32);
        let results = in_registers(RESULT_REGISTERS, signature.result_kinds());
        let given = self.call_address(CallConv::Tail, entry, &[&[method], &in_order[..]].concat(), results);
        if !is_caught {
            self.check_exception(node);
        }
        self.results = self.receive(RESULT_REGISTERS, signature.result_kinds(), &given);
    }

    fn step(&mut self, node: Value, operands: &[ir::Value], is_caught: bool, awaits_link: bool) {
        for (index, (&operand, &value)) in operands.iter().zip(&self.graph[node].args).enumerate() {
            let slot = match self.graph[value].kind {
                Kind::Int => self.builder.ins().sextend(types::I64, operand),
                _ => operand,
            };
            self.store_overflow(index, slot);
        }
        let position = self.graph[self.graph[node].position];
        let arguments = [std::ptr::from_ref(position.body) as usize, position.pc.index(), awaits_link.into()];
        let arguments = arguments.map(|argument| self.word(argument));
        self.call_runtime(helpers::step_address(), &arguments, types::I32);
        if !is_caught {
            self.check_exception(node);
        }
        let results = step_results(&position.body.code, position.pc);
        self.results = results.into_iter().enumerate().map(|(index, kind)| self.load_overflow(index, kind)).collect();
    }
}
