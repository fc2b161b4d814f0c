//! Instruction selection.
//!
//! Nodes are visited last to first, so a node's users have had their say before it is reached. One that they have all
//! folded into their own instructions, as an address, a memory operand or a test, was never asked for a register, and
//! is left out.

mod calls;
mod control;
mod facts;
mod floats;
mod integers;
mod memory;
mod objects;
mod operands;
mod states;
mod vectors;

use cranelift_entity::SecondaryMap;
use regalloc2::VReg;
use rustc_hash::FxHashMap;

use self::facts::{Epoch, Facts};
use super::assembler::Label;
use super::function::{Function, MachineBlock};
use super::instruction::Instruction;
use super::order::{self, Order};
use crate::jit::ir::{Block, Graph, Op, Position, StateId, Value};
use crate::jit::{Refusal, Request};

struct Selector<'a> {
    graph: &'a Graph,
    order: &'a Order,
    request: Request,
    facts: Facts,
    function: Function,
    /// The register of each value that has been asked for.
    registers: SecondaryMap<Value, Option<VReg>>,
    /// For a `Scale`, a register with the part of its product that an address cannot scale by itself.
    indices: SecondaryMap<Value, Option<VReg>>,
    /// Each state's exit point, and the values that it reads.
    exits: FxHashMap<StateId, (u32, Vec<Value>)>,
    /// The instructions of the current node.
    emitted: Vec<Instruction>,
    position: Option<Position>,
    /// Loads of this epoch may be folded into the current node.
    epoch: Option<Epoch>,
}

pub fn select(graph: &Graph, order: &Order, request: Request) -> Result<Function, Refusal> {
    calls::check_widths(graph, request)?;
    let mut selector = Selector {
        graph,
        order,
        request,
        facts: Facts::of(graph, order),
        function: Function { label_count: order.blocks.len() as u32, ..Function::default() },
        registers: SecondaryMap::with_capacity(graph.nodes.len()),
        indices: SecondaryMap::new(),
        exits: FxHashMap::default(),
        emitted: Vec::new(),
        position: None,
        epoch: None,
    };
    selector.service_stub();
    // Both lists are built backwards, and turned round at the end.
    let (mut instructions, mut blocks) = (Vec::with_capacity(graph.nodes.len()), Vec::new());
    for &block in order.blocks.iter().rev() {
        blocks.push(selector.block(block, &mut instructions));
    }
    instructions.reverse();
    blocks.reverse();
    for block in &mut blocks {
        block.instructions = instructions.len() - block.instructions.end..instructions.len() - block.instructions.start;
    }
    Ok(Function { instructions, blocks, ..selector.function })
}

impl Selector<'_> {
    fn block(&mut self, block: Block, backwards: &mut Vec<Instruction>) -> MachineBlock {
        let (data, start) = (&self.graph[block], backwards.len());
        self.position = data.exit.args().first().map(|&arg| self.graph[arg].position);
        self.epoch = Some(self.facts.epoch_at_exit[block]);
        let arguments = self.exit(block);
        backwards.extend(self.emitted.drain(..).rev());
        for &node in data.nodes.iter().rev() {
            let is_wanted = self.registers[node].is_some() || self.indices[node].is_some();
            if is_wanted || !self.graph[node].op.effect().is_removable() {
                self.position = Some(self.graph[node].position);
                self.epoch = Some(self.facts.epoch_before[node]);
                self.node(node);
                backwards.extend(self.emitted.drain(..).rev());
            }
        }
        if block == Graph::ENTRY {
            self.position = None;
            self.prologue();
            backwards.extend(self.emitted.drain(..).rev());
        }
        let numbered = |block: Block| regalloc2::Block::new(self.order.index[block]);
        MachineBlock {
            instructions: start..backwards.len(),
            predecessors: data.predecessors.iter().copied().map(numbered).collect(),
            successors: data.exit.successors().into_iter().map(numbered).collect(),
            parameters: data.phis.iter().map(|&phi| self.own_register(phi)).collect(),
            arguments,
            is_cold: order::is_cold(self.graph, block),
        }
    }

    fn node(&mut self, node: Value) {
        let data = &self.graph[node];
        let is_floating = data.args.first().is_some_and(|&first| self.graph[first].kind.is_floating());
        match data.op {
            Op::Load(access) => self.load(node, access),
            Op::Store(access) => self.store(node, access),
            Op::Unary(op) if is_floating => self.float_unary(node, op),
            Op::Binary(op) if is_floating => self.float_binary(node, op),
            Op::Unary(op) if data.is_vector => self.lanes_unary(node, op),
            Op::Binary(op) if data.is_vector => self.lanes_binary(node, op),
            Op::Unary(op) => self.integer_unary(node, op),
            Op::Binary(op) => self.integer_binary(node, op),
            Op::Compare(test) if data.is_vector => self.lanes_compare(node, test),
            Op::Compare(_) => self.truth(node),
            Op::Select if data.is_vector => self.lanes_select(node),
            Op::Select => self.choice(node),
            Op::Scale(stride) => self.scale(node, stride),
            Op::Pack => self.pack(node),
            Op::Shuffle(lanes) => self.shuffle(node, lanes),
            Op::InHalves(op) => self.in_halves(node, op),

            Op::Atomic(atomic, scalar) => self.atomic(node, atomic, scalar),
            Op::Fence { full } => self.fence(full),
            Op::Lookup(question) => self.look_up(node, question),
            Op::New(class) | Op::NewArray(class) => self.allocate(node, class),
            Op::MonitorEnter | Op::MonitorExit => self.monitor(node),
            Op::KeepAlive => self.keep_alive(data.args[0]),

            Op::Guard { expected } => self.guard(node, expected),
            Op::StillValid => self.still_valid(node),
            Op::Poll => self.poll(),
            Op::Enter => self.enter(),
            Op::Call { signature, is_caught } => self.call_method(node, signature.0, is_caught),
            Op::Step { is_caught, awaits_link } => self.step(node, is_caught, awaits_link),
            Op::Helper(helper) => self.call_helper(node, helper),

            // The prologue and the calls define these.
            Op::Parameter(_) | Op::Result(_) | Op::LoopEntry => {}
            Op::Const(_) | Op::Thread | Op::Lane(_) => unreachable!("{node} is made anew for each use"),
            Op::Phi | Op::Alias => unreachable!("{node} is not in a block"),
        }
    }

    fn emit(&mut self, instruction: Instruction) {
        self.emitted.push(Instruction { position: self.position, ..instruction });
    }

    fn label_of(&self, block: Block) -> Label {
        Label(self.order.index[block] as u32)
    }

    fn args(&self, node: Value) -> [Value; 2] {
        [self.graph[node].args[0], self.graph[node].args[1]]
    }
}
