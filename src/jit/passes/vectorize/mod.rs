//! Vectorizes counted loops across elements: each lane runs one trip, with exactly its operations in their order.
//!
//! Lanes have 32 or 64 bits. An element that is no wider is loaded whole, be it a primitive or a flat value, and the
//! leaves of a value are taken from it by shifts and masks. Only reductions of integers are reordered.

mod elements;
mod halves;

use rustc_hash::FxHashMap;

use super::counted::Counted;
use super::main_loop::{MainLoop, MovingIndex, StraightLoop};
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::jit::ir::{Area, Cursor, Effect, Graph, Op, Predicate, Test, Value};
use crate::layout::Kind;

/// The main loop must be expected to repeat this often.
const MIN_MAIN_TRIPS: f32 = 2.0;

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    for straight in StraightLoop::all(graph) {
        if let Some(plan) = Plan::of(graph, &straight) {
            Vectorizer::run(graph, &straight, &plan);
        }
    }
    graph.nodes.len() > before
}

/// A loop that can be vectorized.
struct Plan {
    /// The integer kind that is as wide as a lane.
    lane: Kind,
    reductions: Vec<Reduction>,
    /// The loads and stores, in their order.
    accesses: Vec<Value>,
}

/// `phi = phi op term`, on every trip.
#[derive(Clone, Copy)]
struct Reduction {
    phi: Value,
    op: BinaryOp,
    term: Value,
}

fn lane_of(kind: Kind) -> Kind {
    if matches!(kind, Kind::Int | Kind::Float) { Kind::Int } else { Kind::Long }
}

impl Plan {
    fn of(graph: &Graph, straight: &StraightLoop) -> Option<Plan> {
        let counted = &straight.counted;
        let is_access = |node: &Value| matches!(graph[*node].op, Op::Load(_) | Op::Store(_));
        let accesses: Vec<Value> = straight.nodes.iter().copied().filter(is_access).collect();
        let first = straight.moving_index(graph, *accesses.first()?)?;
        let lane = if first.stride == 8 { Kind::Long } else { Kind::Int };
        let mut reductions = Vec::new();
        for &phi in &graph[straight.shape.header].phis {
            if phi != counted.counter {
                reductions.push(reduction(graph, straight, phi)?);
            }
        }
        let plan = Plan { lane, reductions, accesses };

        let is_harmless =
            |node: &Value| is_access(node) || graph[*node].op == Op::Poll || graph[*node].op.effect() == Effect::Pure;
        let is_possible = counted.step == 1
            && counted.expected_trips >= MIN_MAIN_TRIPS * plan.lanes() as f32
            && straight.nodes.iter().all(is_harmless)
            && plan.accesses.iter().all(|&access| plan.can_access(graph, straight, access))
            && plan.can_compute(graph, counted);
        is_possible.then_some(plan)
    }

    /// Whether all that is stored or accumulated, and all that it is computed from, has a vector form and fits a lane.
    fn can_compute(&self, graph: &Graph, counted: &Counted) -> bool {
        let stores = self.accesses.iter().filter(|&&access| matches!(graph[access].op, Op::Store(_)));
        let mut pending: Vec<Value> = stores.filter_map(|&store| graph[store].args.last().copied()).collect();
        pending.extend(self.reductions.iter().map(|reduction| reduction.term));
        let mut seen = Vec::new();
        while let Some(value) = pending.pop() {
            let node = &graph[value];
            if node.kind == Kind::Ref || lane_of(node.kind) != self.lane || node.is_vector {
                return false;
            }
            let is_source = !counted.is_inside[value] || value == counted.counter || matches!(node.op, Op::Load(_));
            if is_source || seen.contains(&value) {
                continue;
            }
            seen.push(value);
            let Some(operands) = vector_operands(graph, counted, value) else { return false };
            pending.extend(operands);
        }
        true
    }

    fn lanes(&self) -> i64 {
        if self.lane == Kind::Int { 4 } else { 2 }
    }

    fn can_access(&self, graph: &Graph, straight: &StraightLoop, node: Value) -> bool {
        let (Op::Load(access) | Op::Store(access)) = graph[node].op else { return false };
        let fits = |MovingIndex { stride, .. }| match self.lane {
            Kind::Int => matches!(stride, 1 | 2 | 4),
            _ => stride == 8 && access.scalar.size() == 8,
        };
        matches!(access.area, Area::Elements(_) | Area::ValueElements { .. })
            && access.scalar.kind() != Kind::Ref
            && !straight.counted.is_inside[graph[node].args[0]]
            && straight.moving_index(graph, node).is_some_and(fits)
            // Two views of one array with different strides would not keep their distance.
            && !matches!(access.area, Area::Elements(scalar) if scalar.size() != access.scalar.size())
    }
}

/// Recognizes `total = total + term`, where nothing else in the loop reads the total.
fn reduction(graph: &Graph, straight: &StraightLoop, phi: Value) -> Option<Reduction> {
    use BinaryOp::*;

    let next = graph[phi].args[1];
    let Op::Binary(op @ (Add | And | Or | Xor | Min | Max)) = graph[next].op else { return None };
    let side = graph[next].args.iter().position(|&arg| arg == phi)?;
    let term = graph[next].args[1 - side];
    let readers = straight.nodes.iter().flat_map(|&node| &graph[node].args).filter(|&&arg| arg == phi || arg == next);
    (readers.count() == 1 && !graph[phi].kind.is_floating()).then_some(Reduction { phi, op, term })
}

/// The operands that must be vectors too, if the node has a vector form.
fn vector_operands(graph: &Graph, counted: &Counted, value: Value) -> Option<Vec<Value>> {
    use {BinaryOp::*, UnaryOp::*};

    let node = &graph[value];
    let is_float = node.args.first().is_some_and(|&arg| graph[arg].kind.is_floating());
    let count = match node.op {
        Op::Binary(Shl | Shr | UnsignedShr) if !counted.is_inside[node.args[1]] => 1,
        Op::Binary(Add | Sub | Mul | And | Or | Xor | Min | Max) | Op::Compare(_) => 2,
        Op::Binary(Div) if is_float => 2,
        Op::Unary(Neg | Abs | Sqrt | Floor | Ceil | Rint | Reinterpret | ToByte | ToChar | ToShort | ToBoolean) => 1,
        Op::Unary(ToFloat | ToInt) => 1,
        Op::Select if matches!(graph[node.args[0]].op, Op::Compare(_)) && counted.is_inside[node.args[0]] => {
            return Some([&graph[node.args[0]].args[..], &node.args[1..]].concat());
        }
        _ => return None,
    };
    Some(node.args[..count].to_vec())
}

struct Vectorizer<'a> {
    graph: &'a mut Graph,
    straight: &'a StraightLoop,
    plan: &'a Plan,
    main: MainLoop,
    /// For each scalar, its vector once that is made.
    vectors: FxHashMap<Value, Value>,
    /// For each load, the whole elements that it reads from.
    elements: FxHashMap<Value, Value>,
}

impl Vectorizer<'_> {
    fn run(graph: &mut Graph, straight: &StraightLoop, plan: &Plan) {
        let is_independent = independence(graph, straight, plan);
        let main = straight.add_main_loop(graph, plan.lanes(), is_independent);
        let mut this =
            Vectorizer { graph, straight, plan, main, vectors: FxHashMap::default(), elements: FxHashMap::default() };
        if straight.nodes.iter().any(|&node| this.graph[node].op == Op::Poll) {
            this.body().append(Op::Poll, Kind::Int, &[]);
        }
        this.access_memory();
        for &reduction in &plan.reductions {
            this.reduce(reduction);
        }
        straight.count(this.graph, &this.main, plan.lanes());
    }

    fn body(&mut self) -> Cursor<'_> {
        self.graph.at(self.main.body, self.straight.position)
    }

    fn splat(&mut self, invariant: Value) -> Value {
        debug_assert!(!self.straight.counted.is_inside[invariant]);
        let kind = self.graph[invariant].kind;
        self.straight.before(self.graph).vector(Op::Pack, kind, &[invariant])
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let kind = self.graph[a].kind;
        self.body().vector(Op::Binary(op), kind, &[a, b])
    }

    fn with_constant(&mut self, op: BinaryOp, vector: Value, n: i64) -> Value {
        if op.is_shift() {
            let count = self.body().int(n as i32);
            return if n == 0 { vector } else { self.binary(op, vector, count) };
        }
        let constant = self.body().like(vector, n);
        let constant = self.vector(constant);
        self.binary(op, vector, constant)
    }

    /// The vector of a value's results in consecutive trips.
    fn vector(&mut self, value: Value) -> Value {
        if let Some(&known) = self.vectors.get(&value) {
            return known;
        }
        let node = self.graph[value].clone();
        let vector = match node.op {
            _ if !self.straight.counted.is_inside[value] => self.splat(value),
            Op::Phi => {
                debug_assert_eq!(value, self.straight.counted.counter, "nothing reads a running total");
                let steps: Vec<Value> = (0..4).map(|lane| self.body().int(lane)).collect();
                let steps = self.straight.before(self.graph).vector(Op::Pack, Kind::Int, &steps);
                let counter = self.main.counter;
                let first = self.body().vector(Op::Pack, Kind::Int, &[counter]);
                self.binary(BinaryOp::Add, first, steps)
            }
            Op::Load(_) => self.leaf(value, false),
            Op::Binary(BinaryOp::And) if let Some(load) = self.unsigned_load(value) => self.leaf(load, true),
            Op::Binary(op) => {
                let a = self.vector(node.args[0]);
                let b = if op.is_shift() { node.args[1] } else { self.vector(node.args[1]) };
                self.binary(op, a, b)
            }
            Op::Unary(op) => self.unary(op, node.kind, node.args[0]),
            Op::Compare(_) => {
                let mask = self.mask(value);
                self.with_constant(BinaryOp::And, mask, 1)
            }
            Op::Select => {
                let operands = [self.mask(node.args[0]), self.vector(node.args[1]), self.vector(node.args[2])];
                self.body().vector(Op::Select, node.kind, &operands)
            }
            op => unreachable!("the plan admits no {op}"),
        };
        self.vectors.insert(value, vector);
        vector
    }

    fn unary(&mut self, op: UnaryOp, kind: Kind, operand: Value) -> Value {
        let vector = self.vector(operand);
        match op {
            UnaryOp::ToBoolean => self.with_constant(BinaryOp::And, vector, 1),
            UnaryOp::ToChar => self.with_constant(BinaryOp::And, vector, 0xffff),
            UnaryOp::ToByte => self.bit_field(vector, 0, 8, false),
            UnaryOp::ToShort => self.bit_field(vector, 0, 16, false),
            _ => self.body().vector(Op::Unary(op), kind, &[vector]),
        }
    }

    /// All ones in each lane where a comparison holds.
    fn mask(&mut self, comparison: Value) -> Value {
        let node = self.graph[comparison].clone();
        debug_assert!(matches!(node.op, Op::Compare(_)));
        let lane = self.plan.lane;
        let operands = [self.vector(node.args[0]), self.vector(node.args[1])];
        self.body().vector(node.op, lane, &operands)
    }

    /// The main loop keeps a total in each lane, and they are combined when it ends.
    fn reduce(&mut self, Reduction { phi, op, term }: Reduction) {
        let initial = self.graph[phi].args[0];
        let kind = self.graph[phi].kind;
        let neutral = if matches!(op, BinaryOp::Add | BinaryOp::Xor) { self.graph.constant(kind, 0) } else { initial };
        let neutral = self.splat(neutral);
        let totals = self.graph.new_phi(self.main.header, &[neutral; 2]);
        let terms = self.vector(term);
        self.graph[totals].args[1] = self.binary(op, totals, terms);

        let mut cursor = self.graph.at(self.main.exit, self.straight.position);
        let mut total = initial;
        for lane in 0..self.plan.lanes() as u8 {
            let part = cursor.append(Op::Lane(lane), kind, &[totals]);
            total = cursor.binary(op, total, part);
        }
        self.graph[phi].args[0] = total;
    }
}

/// An index that follows the counter, for another value of the counter.
fn index_at(cursor: &mut Cursor<'_>, straight: &StraightLoop, index: Value, counter: Value) -> Value {
    match cursor.graph[index].op {
        Op::Binary(op) if straight.counted.is_inside[index] => {
            let [a, b] = [0, 1].map(|at| index_at(cursor, straight, cursor.graph[index].args[at], counter));
            cursor.binary(op, a, b)
        }
        _ if index == straight.counted.counter => counter,
        _ => index,
    }
}

/// The element that a load or a store touches on each trip.
#[derive(PartialEq)]
struct Touch {
    array: Value,
    index: Value,
    array_type: Area,
    is_store: bool,
}

impl Touch {
    /// Whether the two may touch one element on different trips, in an order that matters.
    fn may_conflict_with(&self, other: &Touch) -> bool {
        self.array_type == other.array_type && (self.is_store || other.is_store) && self.index != other.index
    }
}

/// Vectors keep the order of the body but not that of the trips, which matters where an access is a few elements ahead
/// of one that stands before it. Any two arrays may be the same, so that is tested in front of the loop.
fn independence(graph: &mut Graph, straight: &StraightLoop, plan: &Plan) -> Option<Predicate> {
    let mut touches: Vec<Touch> = Vec::new();
    for &node in &plan.accesses {
        let (Op::Load(access) | Op::Store(access)) = graph[node].op else { continue };
        touches.push(Touch {
            array: graph[node].args[0],
            index: straight.moving_index(graph, node)?.index,
            array_type: access.area.widened(),
            is_store: matches!(graph[node].op, Op::Store(_)),
        });
    }
    touches.dedup();

    let mut cursor = straight.before(graph);
    let mut conflict = cursor.int(0);
    for (at, early) in touches.iter().enumerate() {
        for late in touches[at + 1..].iter().filter(|late| late.may_conflict_with(early)) {
            let early_start = index_at(&mut cursor, straight, early.index, straight.counted.start);
            let late_start = index_at(&mut cursor, straight, late.index, straight.counted.start);
            let distance = cursor.binary(BinaryOp::Sub, late_start, early_start);
            // One unsigned comparison tests `0 < distance < lanes`.
            let beyond_one = cursor.with_constant(BinaryOp::Add, distance, -1);
            let other_lanes = cursor.int(plan.lanes() as i32 - 1);
            let is_near = cursor.test(Test::Below, beyond_one, other_lanes);
            let is_same_array = cursor.compare(Condition::Equal, early.array, late.array);
            let is_near = cursor.truth(is_near);
            let is_same_array = cursor.truth(is_same_array);
            let both = cursor.binary(BinaryOp::And, is_near, is_same_array);
            conflict = cursor.binary(BinaryOp::Or, conflict, both);
        }
    }
    Some(!cursor.is_nonzero(conflict))
}
