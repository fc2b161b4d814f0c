//! From register code to SSA form, by running it on names instead of numbers.
//!
//! Each slot holds an SSA value, so a flat value is in as many values as it has leaves from the start, and moving it
//! costs nothing. Calls are inlined as they are met. What the profile has never seen is left out, behind a guard.
#![deny(unsafe_code)]

mod arrays;
mod calls;
mod checks;
mod constants;
mod control;
mod fields;
mod inlining;
mod instructions;
mod intrinsics;
mod paths;
mod plan;
mod raw_memory;
mod types;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::paths::Path;
use self::plan::Plan;
use super::ir::{Block, Cursor, Exit, Graph, Op, Position, PositionData, Value};
use super::unload::Job;
use super::{Refusal, Request, Speculation};
use crate::code::{Instr, Pc, Reg};
use crate::heap::Owner;
use crate::layout::Kind;
use crate::runtime::{Body, Class, Profile, Thread};

/// Past this many instructions, a method stays in the interpreter.
const MAX_INSTRUCTIONS: usize = 30_000;

struct Builder {
    graph: Graph,
    thread: &'static Thread,
    /// It must be given each object that is read, and each class that nothing else in the code keeps alive.
    owner: Owner,
    speculation: Speculation,
    /// The method that is being compiled, and then those that are being inlined.
    scopes: Vec<Scope>,
    path: Path,
    position: Position,
    /// What is known about references from their declarations, wherever they are used.
    declared: FxHashMap<Value, &'static Class>,
    /// Constant arrays whose elements change only from their default.
    stable_arrays: FxHashSet<Value>,
    /// The receiver of the method that is being compiled, which is not null.
    receiver: Option<Value>,
    plans: FxHashMap<&'static Body, Rc<Plan>>,
}

/// One method, inlined or not.
struct Scope {
    body: &'static Body,
    plan: Rc<Plan>,
    /// Its position at the start, from which the others differ in `pc` and `is_in_try`.
    start: PositionData,
    /// The live slots of the calling frames.
    outer_slots: Vec<(u32, Value)>,
    /// That of the path that entered it.
    frequency: f32,
    /// The planned block that is being built.
    current: usize,
    /// For each planned block, the paths that have reached it.
    arrivals: Vec<Vec<Path>>,
    /// Paths whose slots are the result.
    returns: Vec<Path>,
    /// Paths whose one slot is an exception that a caller may catch.
    throws: Vec<Path>,
}

/// `thread` is the compiler's own, through which it reads constants from the heap.
pub fn build(thread: &'static Thread, job: &Job, speculation: Speculation) -> Result<Graph, Refusal> {
    let request @ Request { body, at_loop } = job.request;
    if body.code.instrs.len() > MAX_INSTRUCTIONS {
        return Err(Refusal("it is too large"));
    }
    let is_entry = |instr: &Instr| at_loop.is_none_or(|index| *instr == Instr::LoopHeader { index });
    let entry = Pc(body.code.instrs.iter().position(is_entry).expect("the method has this entry") as u32);
    let start = PositionData { body, pc: entry, base: 0, caller: None, is_in_try: false };
    let mut graph = Graph::default();
    graph.sightings = super::listing::is_wanted(request).then(Vec::new);
    let (block, position) = (graph.new_block(), graph.positions.push(start));
    let mut builder = Builder {
        graph,
        thread,
        owner: job.owner().clone(),
        speculation,
        scopes: Vec::new(),
        path: Path::start(block, body.code.frame_size),
        position,
        declared: FxHashMap::default(),
        stable_arrays: FxHashSet::default(),
        receiver: None,
        plans: FxHashMap::default(),
    };

    match at_loop {
        Some(index) => {
            let kinds = &body.code.loops[index.index()];
            for slot in body.liveness().before(entry).iter() {
                let kind = kinds.get(slot).copied().flatten();
                builder.path.slots[slot] = kind.map(|kind| builder.parameter(slot, kind));
            }
        }
        None => {
            for (slot, kind) in body.signature.argument_kinds().enumerate() {
                builder.path.slots[slot] = Some(builder.parameter(slot, kind));
            }
            builder.declare_parameters(body);
            builder.cursor().append(Op::Enter, Kind::Int, &[]);
        }
    }
    let scope = builder.parse(Rc::new(Plan::new(&body.code, entry)?), start, Vec::new())?;
    for path in scope.returns {
        builder.graph.end(path.block, Exit::Return(path.slots.into_iter().flatten().collect()));
    }
    Ok(builder.graph)
}

impl Builder {
    fn parameter(&mut self, slot: usize, kind: Kind) -> Value {
        self.cursor().append(Op::Parameter(slot as u16), kind, &[])
    }

    /// Builds a whole method from the current path on.
    fn parse(&mut self, plan: Rc<Plan>, start: PositionData, outer_slots: Vec<(u32, Value)>) -> Result<Scope, Refusal> {
        let body = start.body;
        let mut arrivals = vec![Vec::new(); plan.blocks.len()];
        arrivals[0].push(self.path.clone());
        let (frequency, (returns, throws)) = (self.path.frequency, Default::default());
        self.scopes.push(Scope {
            body,
            plan: plan.clone(),
            start,
            outer_slots,
            frequency,
            current: 0,
            arrivals,
            returns,
            throws,
        });

        let mut headers: Vec<(usize, Block, Vec<usize>)> = Vec::new();
        for (index, planned) in plan.blocks.iter().enumerate() {
            let arrived = std::mem::take(&mut self.scope_mut().arrivals[index]);
            let live = body.liveness().before(Pc(planned.pcs.start));
            if !self.join(arrived, |slot| live.contains(slot)) {
                continue;
            }
            self.scope_mut().current = index;
            if let Some(assigned) = &planned.assigned {
                self.move_to(Pc(planned.pcs.start));
                let varying = live.iter().filter(|&slot| assigned.contains(slot) && self.path.slots[slot].is_some());
                let varying: Vec<usize> = varying.collect();
                headers.push((index, self.open_loop(&varying), varying));
            }
            for pc in planned.pcs.clone().map(Pc) {
                if !self.path.is_dead {
                    self.move_to(pc);
                    self.graph.note_slots(self.position, &self.path.slots);
                    self.instruction(body.code.instrs[pc.index()])?;
                }
            }
            self.go_to(Pc(planned.pcs.end));
        }
        for (index, header, varying) in headers {
            let back_edges = std::mem::take(&mut self.scope_mut().arrivals[index]);
            self.close_loop(header, &varying, back_edges)?;
        }
        Ok(self.scopes.pop().expect("it was pushed above"))
    }

    fn move_to(&mut self, pc: Pc) {
        let Scope { body, start, .. } = *self.scope();
        let is_in_try = start.is_in_try || body.code.handlers_at(pc).next().is_some();
        self.position = self.graph.positions.push(PositionData { pc, is_in_try, ..start });
        self.graph[self.path.block].ends_in_try = is_in_try;
    }

    fn scope(&self) -> &Scope {
        self.scopes.last().expect("a method is being built")
    }

    fn scope_mut(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a method is being built")
    }

    fn body(&self) -> &'static Body {
        self.scope().body
    }

    fn pc(&self) -> Pc {
        self.graph[self.position].pc
    }

    fn profile(&self) -> &'static Profile {
        &self.body().profiles[self.pc().index()]
    }

    fn cursor(&mut self) -> Cursor<'_> {
        self.graph.at(self.path.block, self.position)
    }

    fn get(&self, register: Reg) -> Value {
        self.path.slots[register.index()].expect("verified code reads only what it has written")
    }

    fn get_run(&self, first: Reg, width: usize) -> Vec<Value> {
        (0..width as u16).map(|index| self.get(Reg(first.0 + index))).collect()
    }

    fn set(&mut self, register: Reg, value: Value) {
        self.path.slots[register.index()] = Some(value);
    }

    /// Appends a node that the interpreter must not repeat.
    fn effect(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.path.checkpoint = None;
        self.cursor().append(op, kind, args)
    }
}
