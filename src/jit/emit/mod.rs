//! From the optimized graph to machine code, through Cranelift.
//!
//! Cranelift selects instructions and allocates registers, with its own optimizer off. So nothing moves or merges after
//! our passes, and the only addresses that ever reach a register are of objects or inside them, which is what lets the
//! collector scan machine frames conservatively.
#![forbid(unsafe_code)]

mod arithmetic;
mod calls;
mod exits;
mod loops;
mod objects;
mod vectors;

use std::rc::Rc;

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, control::ControlPlane};
use cranelift_entity::{EntityRef, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch, Variable};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::compiled::{CallSite, ExitPoint, Frames, MachineCode};
use super::ir::{Block, Cfg, Exit, Graph, Op, Position, StateId, Value};
use super::origin::Origin;
use super::{Refusal, Request};
use crate::code::BinaryOp;
use crate::layout::Kind;

/// A frame is set up before the stack's depth is tested, so it must fit well within the headroom.
const MAX_FRAME_BYTES: u32 = 32 << 10;

const TRUSTED: MemFlagsData = MemFlagsData::new().with_notrap();

pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
    builder_context: FunctionBuilderContext,
}

impl Backend {
    pub fn new(verifies: bool) -> Result<Backend, String> {
        let mut flags = settings::builder();
        let settings = [
            ("opt_level", "none"),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
            ("enable_verifier", if verifies { "true" } else { "false" }),
        ];
        settings.into_iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(|error| error.to_string())?;
        let isa =
            cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
        Ok(Backend { isa, context: Context::new(), builder_context: FunctionBuilderContext::new() })
    }

    pub fn emit(&mut self, graph: &Graph, request: Request) -> Result<MachineCode, Refusal> {
        self.context.clear();
        let builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        let (values, blocks, parameters, results, exit_blocks, unwind, fresh, copies, deferred, variables) =
            Default::default();
        let mut emitter = Emitter {
            graph,
            request,
            builder,
            values,
            blocks,
            parameters,
            results,
            exit_blocks,
            unwind,
            fresh,
            current: Graph::ENTRY,
            position: None,
            deferred,
            variables,
            copies,
        };
        let exits = emitter.function();
        emitter.label_values();
        emitter.builder.seal_all_blocks();
        emitter.builder.finalize(self.isa.frontend_config());
        let exits = exits?;

        let code = self.context.compile(&*self.isa, &mut ControlPlane::default());
        let code = code.map_err(|error| panic!("Cranelift refused the code: {:?}", error.inner))?;
        let buffer = &code.buffer;
        if buffer.call_sites().any(|site| site.frame_offset > Some(MAX_FRAME_BYTES)) {
            return Err(Refusal("its frame is too large"));
        } else if !buffer.relocs().is_empty() {
            return Err(Refusal("it needs an instruction that this processor lacks"));
        }
        super::listing::keep(graph, request, code, &*self.isa);
        let locations = buffer.get_srclocs_sorted();
        let describe = |return_offset: u32| {
            let location = locations.get(locations.partition_point(|location| location.end < return_offset));
            let location = location.filter(|location| location.start < return_offset).expect("a call has a location");
            let Origin { position, call } = location.loc.into();
            let frames = position.map_or_else(Frames::default, |position| Frames::at(graph, position));
            CallSite { return_offset, call, frames }
        };
        let calls = buffer.call_sites().map(|site| describe(site.ret_addr)).collect();
        Ok(MachineCode { bytes: buffer.data().to_vec(), calls, exits })
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    request: Request,
    builder: FunctionBuilder<'a>,
    values: SecondaryMap<Value, Option<ir::Value>>,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    parameters: Vec<ir::Value>,
    /// The slots of the result of the latest call or step.
    results: Vec<ir::Value>,
    /// The cold block that leaves with each state, to be filled at the end.
    exit_blocks: IndexMap<StateId, ir::Block>,
    unwind: Option<ir::Block>,
    /// An object that no safepoint has followed, so that stores into it need no barrier.
    fresh: Option<Value>,
    current: Block,
    position: Option<Position>,
    /// For the phis of rotated loops.
    variables: SecondaryMap<Value, Option<Variable>>,
    deferred: SecondaryMap<Value, bool>,
    /// For each block of an innermost loop, that loop's own copies of values from outside.
    copies: SecondaryMap<Block, Option<Rc<FxHashMap<Value, ir::Value>>>>,
}

fn scalar_type(kind: Kind) -> ir::Type {
    match kind {
        Kind::Int => types::I32,
        Kind::Long | Kind::Ref => types::I64,
        Kind::Float => types::F32,
        Kind::Double => types::F64,
    }
}

/// Values that only states need, and that follow from one other value or from a comparison. They are computed on the way out.
fn deferred(graph: &Graph, order: &[Block]) -> SecondaryMap<Value, bool> {
    let mut is_needed: SecondaryMap<Value, bool> = SecondaryMap::new();
    let phis = order.iter().flat_map(|&block| &graph[block].phis).flat_map(|&phi| &graph[phi].args);
    phis.chain(order.iter().flat_map(|&block| graph[block].exit.args())).for_each(|&arg| is_needed[arg] = true);
    let mut deferred = SecondaryMap::new();
    for &node in order.iter().rev().flat_map(|&block| graph[block].nodes.iter().rev()) {
        let data = &graph[node];
        let is_simple = matches!(data.op, Op::Unary(_) | Op::Binary(_))
            && data.args[1..].iter().all(|&arg| graph.bits(arg).is_some());
        let is_three_way = matches!(data.op, Op::Binary(BinaryOp::Compare | BinaryOp::CompareNanGreater));
        deferred[node] = (is_simple || is_three_way) && !is_needed[node];
        data.args.iter().for_each(|&arg| is_needed[arg] |= !deferred[node]);
    }
    deferred
}

impl Emitter<'_> {
    fn function(&mut self) -> Result<Vec<ExitPoint>, Refusal> {
        self.check_widths()?;
        if self.graph.sightings.is_some() {
            self.builder.func.collect_debug_info();
        }
        // Cranelift counts from the first location that it meets, and would take the one just below that for none.
        self.builder.func.params.ensure_base_srcloc(ir::SourceLoc::new(0));
        let cfg = Cfg::of(self.graph);
        let (loops, order) = (cfg.loops(self.graph), cfg.order);
        self.deferred = deferred(self.graph, &order);
        self.rotate(&loops);
        let order: Vec<Block> = order.into_iter().filter(|&block| !self.is_rotated(block)).collect();
        for &block in &order {
            let lowered = *self.blocks[block].insert(self.builder.create_block());
            if self.graph[block].is_cold {
                self.builder.set_cold_block(lowered);
            }
            for &phi in &self.graph[block].phis {
                self.values[phi] = Some(self.builder.append_block_param(lowered, self.type_of(phi)));
            }
        }
        for &block in &order {
            self.builder.switch_to_block(self.block(block));
            self.come_from(None);
            if block == Graph::ENTRY {
                self.prologue();
            }
            self.fresh = None;
            self.current = block;
            for &node in &self.graph[block].nodes {
                self.come_from(Some(self.graph[node].position));
                self.fresh = self.fresh.filter(|_| !self.graph[node].op.is_safepoint());
                self.values[node] = self.node(node);
            }
            if let Some(entered) = loops.iter().find(|each| each.preheader == block && each.is_innermost) {
                self.copy_invariants(entered);
            }
            self.exit(block);
        }
        self.current = Graph::ENTRY;
        self.fill_exits()
    }

    /// Sets the position of the instructions that follow.
    fn come_from(&mut self, position: Option<Position>) {
        self.position = position;
        self.builder.set_srcloc(Origin { position, ..Origin::default() }.into());
    }

    /// Has Cranelift report which register holds each value, if the code is to be listed.
    fn label_values(&mut self) {
        if self.graph.sightings.is_some() {
            for (value, lowered) in self.values.iter().filter_map(|(value, lowered)| Some((value, (*lowered)?))) {
                self.builder.set_val_label(lowered, ir::ValueLabel::new(value.index()));
            }
        }
    }

    fn node(&mut self, node: Value) -> Option<ir::Value> {
        let data = &self.graph[node];
        match data.op {
            // These are emitted at each use, where they merge into the instruction that needs them.
            _ if self.deferred[node] => None,
            Op::Compare(_) if data.is_vector => Some(self.condition(node)),
            Op::Compare(_) | Op::Thread | Op::Lane(_) => None,
            Op::Parameter(slot) => Some(self.parameter(slot.into(), data.kind)),
            Op::Result(slot) => Some(self.results[usize::from(slot)]),
            Op::Guard { expected } => {
                let (condition, leave) = (self.condition(data.args[0]), self.exit_block(data.state));
                self.divert(condition, !expected, leave);
                None
            }
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Scale(_) | Op::Pack | Op::InHalves(_) | Op::Shuffle(_) => {
                Some(self.arithmetic(node))
            }
            Op::Call { .. } | Op::Step { .. } | Op::Helper(_) | Op::Poll | Op::Enter => self.call(node),
            _ => self.object_operation(node),
        }
    }

    fn exit(&mut self, block: Block) {
        match &self.graph[block].exit {
            Exit::Jump(to) => {
                let edge = self.graph.predecessor_index(*to, block);
                let arguments: Vec<_> =
                    self.graph[*to].phis.iter().map(|&phi| self.value(self.graph[phi].args[edge])).collect();
                if self.is_rotated(*to) {
                    return self.repeat_header(*to, &arguments, edge == 1);
                }
                let arguments: Vec<_> = arguments.into_iter().map(Into::into).collect();
                let to = self.block(*to);
                self.builder.ins().jump(to, &arguments);
            }
            &Exit::Branch { condition, yes, no, chance } => {
                let (likely, other) = if chance >= 0.5 { (yes, no) } else { (no, yes) };
                let condition = self.condition(condition);
                self.branch(condition, other == yes, self.block(other), self.block(likely));
            }
            Exit::Switch { key, cases, targets } => {
                let mut switch = Switch::new();
                cases
                    .iter()
                    .for_each(|&(key, target)| switch.set_entry((key as u32).into(), self.block(targets[target])));
                let (key, default) = (self.value(*key), self.block(targets[targets.len() - 1]));
                switch.emit(&mut self.builder, key, default);
            }
            Exit::Return(values) => {
                let values: Vec<_> = values.iter().map(|&value| self.value(value)).collect();
                self.return_results(&values);
            }
            exit @ (Exit::Unwind | Exit::Deoptimize(_)) => {
                let leave = self.exit_block(exit.state());
                self.builder.ins().jump(leave, &[]);
            }
            Exit::Open => unreachable!("a reachable block has an exit"),
        }
    }

    /// Goes to `other` if the condition is `when`, and otherwise to `likely`. Cranelift lays out the second successor
    /// first, and its register allocator takes whatever lies between a loop's ends to be part of that loop.
    fn branch(&mut self, condition: ir::Value, when: bool, other: ir::Block, likely: ir::Block) {
        let condition = if when { condition } else { self.negate(condition) };
        self.builder.ins().brif(condition, other, &[], likely, &[]);
    }

    /// Goes to `aside` if the condition is `when`, and otherwise on in a new block.
    fn divert(&mut self, condition: ir::Value, when: bool, aside: ir::Block) {
        let next = self.next_block();
        self.branch(condition, when, aside, next);
        self.builder.switch_to_block(next);
    }

    /// A block that is as cold as the current one.
    fn next_block(&mut self) -> ir::Block {
        let is_cold = self.builder.current_block().is_some_and(|block| self.builder.func.layout.is_cold(block));
        if is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    fn cold_block(&mut self) -> ir::Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Runs `slowly` in a cold block if the condition is not 0.
    fn rarely(&mut self, condition: ir::Value, slowly: impl FnOnce(&mut Self)) {
        let (slow, next) = (self.cold_block(), self.next_block());
        self.branch(condition, true, slow, next);
        self.builder.switch_to_block(slow);
        slowly(self);
        self.builder.ins().jump(next, &[]);
        self.builder.switch_to_block(next);
    }

    fn block(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("the block is reachable")
    }

    fn type_of(&self, value: Value) -> ir::Type {
        let lane = scalar_type(self.graph[value].kind);
        if self.graph[value].is_vector { lane.by(128 / lane.bits()).expect("every kind has a vector") } else { lane }
    }

    fn value(&mut self, value: Value) -> ir::Value {
        match self.graph[value].op {
            Op::Const(bits) => self.constant(self.graph[value].kind, bits),
            Op::Thread => self.thread(),
            Op::Unary(_) | Op::Binary(_) if self.deferred[value] => self.arithmetic(value),
            Op::Lane(index) => {
                let vector = self.value(self.graph[value].args[0]);
                self.builder.ins().extractlane(vector, index)
            }
            Op::Compare(_) if !self.graph[value].is_vector => {
                let condition = self.condition(value);
                self.builder.ins().uextend(types::I32, condition)
            }
            _ if let Some(copy) = self.local_copy(value) => copy,
            Op::Phi if let Some(variable) = self.variables[value] => self.read_variable(value, variable),
            _ => self.values[value].expect("a value is emitted before its uses"),
        }
    }

    fn values_of(&mut self, values: &[Value]) -> Vec<ir::Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> ir::Value {
        match kind {
            Kind::Int => self.builder.ins().iconst(types::I32, i64::from(bits as u32)),
            Kind::Long | Kind::Ref => self.builder.ins().iconst(types::I64, bits as i64),
            Kind::Float => self.builder.ins().f32const(f32::from_bits(bits as u32)),
            Kind::Double => self.builder.ins().f64const(f64::from_bits(bits)),
        }
    }

    fn word(&mut self, word: usize) -> ir::Value {
        self.constant(Kind::Long, word as u64)
    }

    fn thread(&mut self) -> ir::Value {
        self.builder.ins().get_pinned_reg(types::I64)
    }

    fn load_from_thread(&mut self, loaded: ir::Type, offset: usize) -> ir::Value {
        let thread = self.thread();
        self.builder.ins().load(loaded, TRUSTED, thread, offset as i32)
    }

    fn store_in_thread(&mut self, value: ir::Value, offset: usize) {
        let thread = self.thread();
        self.builder.ins().store(TRUSTED, value, thread, offset as i32);
    }
}
