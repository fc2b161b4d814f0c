//! Vectorizes across a value's like fields: `re` and `im`, or `x`, `y`, `z` and `w`.
//!
//! It starts from stores that fill 16 adjacent bytes, or from sums that a loop carries side by side, and follows their
//! operands back while they are computed alike. Each lane does exactly what its scalar did. The scalars are left for
//! `dead` to remove, and the plan is used only if more of them die than vectors are added.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Access, Area, Block, Cfg, Effect, Graph, Op, Value};
use crate::layout::Kind;

const VECTOR_BYTES: u32 = 16;
const MAX_DEPTH: u32 = 12;

type Lanes = SmallVec<[Value; 4]>;

/// How to get the vector of some lanes.
#[derive(Clone)]
enum Recipe {
    /// From the scalars, which may be all the same.
    Gather,
    Load,
    /// From a vector of two lanes that has them in another order, or has the one that is wanted twice.
    Shuffle(Lanes),
    Apply(Op, Vec<Lanes>),
    /// One lane adds and the other subtracts, as in a product of complex numbers.
    AddAndSubtract(Vec<Lanes>),
    /// Phis of the loop's header, and what they become.
    Carry(Lanes),
}

struct Packer<'g> {
    graph: &'g mut Graph,
    block: Block,
    /// The header, if the block is the whole body of a loop.
    header: Option<Block>,
    uses: &'g SecondaryMap<Value, u32>,
    /// The index of each node in the block.
    places: FxHashMap<Value, usize>,
    plan: IndexMap<Lanes, Recipe>,
    made: FxHashMap<Lanes, Value>,
    /// New nodes, by the place of the old one that they precede.
    inserted: Vec<(usize, Value)>,
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let before = graph.nodes.len();
    let cfg = Cfg::of(graph);
    let loops = cfg.loops(graph);
    // Most methods have no seeds, and need no count.
    let uses = OnceCell::new();
    for &block in &cfg.order {
        if graph[block].is_cold {
            continue;
        }
        let header = loops.iter().find(|each| each.blocks[1..] == [block]).map(|each| each.header);
        let mut seeds = store_seeds(graph, block);
        if let Some(header) = header {
            seeds.extend(phi_seeds(graph, header));
        }
        if seeds.is_empty() {
            continue;
        }
        let mut packer = Packer {
            block,
            header,
            uses: uses.get_or_init(|| graph.use_counts()),
            places: graph[block].nodes.iter().copied().zip(0..).collect(),
            plan: IndexMap::default(),
            made: FxHashMap::default(),
            inserted: Vec::new(),
            graph,
        };
        packer.pack(seeds);
    }
    graph.nodes.len() > before
}

/// The access and the operands of its address, if the node is a load or a store that could be one lane.
fn access_of(graph: &Graph, node: Value) -> Option<(Access, &[Value])> {
    let data = &graph[node];
    let (access, address) = match data.op {
        Op::Load(access) if !data.is_vector => (access, &data.args[..]),
        Op::Store(access) => (access, data.args.split_last().filter(|(stored, _)| !graph[**stored].is_vector)?.1),
        _ => return None,
    };
    let is_plain = !matches!(access.area, Area::Any | Area::Immutable);
    (is_plain && access.scalar.size() >= 4 && access.scalar.kind() != Kind::Ref).then_some((access, address))
}

/// Whether the nodes access the lanes of one vector, in order.
fn are_adjacent(graph: &Graph, nodes: &[Value]) -> bool {
    nodes.windows(2).all(|pair| {
        let Some((low, low_address)) = access_of(graph, pair[0]) else { return false };
        let Some((high, high_address)) = access_of(graph, pair[1]) else { return false };
        low_address == high_address
            && low.scalar == high.scalar
            && low.area.widened() == high.area.widened()
            && high.offset == low.offset + low.scalar.size() as i32
    })
}

/// Stores with nothing between them that could tell in which order they happen.
fn store_seeds(graph: &Graph, block: Block) -> Vec<Lanes> {
    let ordered: Vec<Value> =
        graph[block].nodes.iter().copied().filter(|&node| graph[node].op.effect() != Effect::Pure).collect();
    let mut seeds = Vec::new();
    let mut rest = &ordered[..];
    while let Some(&first) = rest.first() {
        if let Some((access, _)) = access_of(graph, first)
            && let Some((seed, after)) = rest.split_at_checked((VECTOR_BYTES / access.scalar.size()) as usize)
            && seed.iter().all(|&node| matches!(graph[node].op, Op::Store(_)))
            && are_adjacent(graph, seed)
        {
            seeds.push(Lanes::from_slice(seed));
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    seeds
}

/// Neighbouring phis of one floating kind, as many as fill a vector.
fn phi_seeds(graph: &Graph, header: Block) -> Vec<Lanes> {
    let mut seeds = Vec::new();
    for run in graph[header].phis.chunk_by(|&a, &b| graph[a].kind == graph[b].kind) {
        let kind = graph[run[0]].kind;
        if kind.is_floating() && run.iter().all(|&phi| !graph[phi].is_vector) {
            let lanes = if kind == Kind::Float { 4 } else { 2 };
            seeds.extend(run.chunks_exact(lanes).map(Lanes::from_slice));
        }
    }
    seeds
}

impl Packer<'_> {
    /// Seeds share operands, so they are weighed together; then those that do not pay their way are dropped.
    fn pack(&mut self, mut seeds: Vec<Lanes>) {
        let mut best = self.gain(&seeds);
        for index in (0..seeds.len().min(16)).rev() {
            let seed = seeds.remove(index);
            match self.gain(&seeds) {
                without if without >= best => best = without,
                _ => seeds.insert(index, seed),
            }
        }
        if self.gain(&seeds) <= 0 {
            return;
        }
        for seed in &seeds {
            self.make(seed);
        }
        let old = self.graph[self.block].nodes.iter().copied().enumerate();
        let replaced: FxHashSet<&Value> = seeds.iter().flatten().collect();
        self.inserted.extend(old.filter(|(_, node)| !replaced.contains(node)));
        self.inserted.sort_by_key(|&(place, _)| place);
        self.graph[self.block].nodes = self.inserted.iter().map(|&(_, node)| node).collect();
    }

    /// Plans for these seeds, and returns how many instructions that saves.
    fn gain(&mut self, seeds: &[Lanes]) -> i32 {
        self.plan.clear();
        for seed in seeds {
            self.plan_for(seed.clone(), MAX_DEPTH);
        }
        match self.scalars_saved(seeds) {
            Some(saved) => saved - self.cost(),
            None => i32::MIN,
        }
    }

    /// The instructions that the plan adds.
    fn cost(&self) -> i32 {
        let is_here = |value: &Value| self.places.contains_key(value) || self.is_carried(*value);
        let cost = |(lanes, recipe): (&Lanes, &Recipe)| match recipe {
            Recipe::Gather if !lanes.iter().any(is_here) => i32::from(self.header.is_none()),
            Recipe::Gather if lanes.iter().all(|&lane| lane == lanes[0]) => 1,
            Recipe::Gather => lanes.len() as i32 - 1,
            Recipe::AddAndSubtract(_) => 2,
            Recipe::Carry(_) => 0,
            _ => 1,
        };
        self.plan.iter().map(cost).sum()
    }

    /// The instructions that the plan makes needless, or `None` if it would slow down what the loop carries.
    fn scalars_saved(&self, seeds: &[Lanes]) -> Option<i32> {
        let lanes_where = |test: fn(&Recipe) -> bool| {
            self.plan.iter().filter(move |(_, recipe)| test(recipe)).flat_map(|(lanes, _)| lanes).copied()
        };
        let planned: FxHashSet<Value> = lanes_where(|_| true).collect();
        let seeded: FxHashSet<&Value> = seeds.iter().flatten().collect();
        let gathered: FxHashSet<Value> = lanes_where(|recipe| matches!(recipe, Recipe::Gather)).collect();
        let carried: FxHashSet<Value> = lanes_where(|recipe| matches!(recipe, Recipe::Carry(_))).collect();
        let mut lost_uses: FxHashMap<Value, u32> = FxHashMap::default();
        for &phi in &carried {
            *lost_uses.entry(self.graph[phi].args[1]).or_default() += 1;
        }
        let mut saved = 0;
        for &node in self.graph[self.block].nodes.iter().rev() {
            let is_unused = lost_uses.get(&node) == Some(&self.uses[node]) && !gathered.contains(&node);
            if seeded.contains(&node) || is_unused && planned.contains(&node) {
                saved += 1;
                for &arg in &self.graph[node].args {
                    *lost_uses.entry(arg).or_default() += 1;
                }
            } else if self.graph[node].args.iter().any(|arg| carried.contains(arg)) {
                return None;
            }
        }
        // Moving between lanes would lengthen the chain that the loop carries.
        let mut moved = lanes_where(|recipe| matches!(recipe, Recipe::Gather | Recipe::Shuffle(_)));
        if moved.any(|lane| carried.contains(&lane)) {
            return None;
        }
        if let Some(header) = self.header {
            let mut read = self.graph[header].nodes.iter().flat_map(|&node| &self.graph[node].args);
            if read.any(|arg| carried.contains(arg)) {
                return None;
            }
        }
        Some(saved)
    }

    fn is_carried(&self, value: Value) -> bool {
        self.header.is_some_and(|header| self.graph[header].phis.contains(&value))
    }

    fn plan_for(&mut self, lanes: Lanes, depth: u32) {
        debug_assert!(matches!(lanes.len(), 2 | 4), "a vector has two lanes or four");
        if self.plan.contains_key(&lanes) {
            return;
        }
        let recipe = self.recipe(&lanes).filter(|_| depth > 0).unwrap_or(Recipe::Gather);
        self.plan.insert(lanes, recipe.clone());
        match recipe {
            Recipe::Shuffle(operand) | Recipe::Carry(operand) => self.plan_for(operand, depth - 1),
            Recipe::Apply(_, operands) | Recipe::AddAndSubtract(operands) => {
                for operand in operands {
                    self.plan_for(operand, depth - 1);
                }
            }
            Recipe::Gather | Recipe::Load => {}
        }
    }

    fn recipe(&self, lanes: &Lanes) -> Option<Recipe> {
        use BinaryOp::*;

        let graph = &*self.graph;
        let operand = |at: usize| lanes.iter().map(|&lane| graph[lane].args[at]).collect::<Lanes>();
        let has_repeats = lanes.iter().enumerate().any(|(at, lane)| lanes[..at].contains(lane));
        if has_repeats {
            return if lanes.len() == 2 { self.load_that_holds(lanes[0]).map(Recipe::Shuffle) } else { None };
        }
        if self.is_one_load(lanes) {
            return Some(Recipe::Load);
        }
        let reversed: Lanes = lanes.iter().rev().copied().collect();
        if lanes.len() == 2 && (self.plan.contains_key(&reversed) || self.is_one_load(&reversed)) {
            return Some(Recipe::Shuffle(reversed));
        }
        if lanes.iter().all(|&lane| self.is_carried(lane)) {
            let is_taken = self.plan.iter().any(|(others, recipe)| {
                matches!(recipe, Recipe::Carry(_)) && others.iter().any(|lane| lanes.contains(lane))
            });
            return if is_taken { None } else { Some(Recipe::Carry(operand(1))) };
        }
        if !lanes.iter().all(|lane| self.places.contains_key(lane)) {
            return None;
        }
        let first = &graph[lanes[0]];
        let is_alike = lanes.iter().all(|&lane| graph[lane].op == first.op);
        match (first.op, graph[lanes[1]].op) {
            (Op::Store(_), _) => Some(Recipe::Apply(first.op, vec![operand(first.args.len() - 1)])),
            (Op::Unary(UnaryOp::Neg | UnaryOp::Abs | UnaryOp::Sqrt), _) if is_alike => {
                Some(Recipe::Apply(first.op, vec![operand(0)]))
            }
            (Op::Binary(Div), _) if !first.kind.is_floating() => None,
            (Op::Binary(Mul), _) if first.kind == Kind::Long => None,
            (Op::Binary(Add | Sub | Mul | Div | And | Or | Xor), _) if is_alike => {
                Some(Recipe::Apply(first.op, self.operands(lanes)))
            }
            (Op::Binary(Add), Op::Binary(Sub)) | (Op::Binary(Sub), Op::Binary(Add)) if first.kind == Kind::Double => {
                Some(Recipe::AddAndSubtract(self.operands(lanes)))
            }
            _ => None,
        }
    }

    /// A load and the one next to it, if they can be one.
    fn load_that_holds(&self, lane: Value) -> Option<Lanes> {
        let place = *self.places.get(&lane)?;
        let nodes = &self.graph[self.block].nodes;
        let pairs = nodes[place.saturating_sub(1)..].windows(2).take(2).map(Lanes::from_slice);
        pairs.filter(|pair| pair.contains(&lane)).find(|pair| self.is_one_load(pair))
    }

    /// Whether adjacent loads can all happen where the last one does.
    fn is_one_load(&self, lanes: &Lanes) -> bool {
        let mut first = usize::MAX;
        let mut last = 0;
        for &lane in lanes {
            let (Op::Load(_), Some(&place)) = (self.graph[lane].op, self.places.get(&lane)) else { return false };
            first = first.min(place);
            last = last.max(place);
        }
        let between = &self.graph[self.block].nodes[first..last];
        are_adjacent(self.graph, lanes) && between.iter().all(|&node| self.graph[node].op.effect().is_removable())
    }

    /// The left and the right operands, exchanged in a lane where that is allowed and matches the first lane better.
    fn operands(&self, lanes: &Lanes) -> Vec<Lanes> {
        let model = &self.graph[lanes[0]].args;
        let ordered = lanes.iter().map(|&lane| {
            let (a, b) = (self.graph[lane].args[0], self.graph[lane].args[1]);
            let commutes = !matches!(self.graph[lane].op, Op::Binary(BinaryOp::Sub | BinaryOp::Div));
            let score = |a, b| self.likeness(model[0], a, 2) + self.likeness(model[1], b, 2);
            if commutes && score(b, a) > score(a, b) { (b, a) } else { (a, b) }
        });
        let (left, right) = ordered.unzip();
        vec![left, right]
    }

    /// A score for how well two values would do as lanes of one vector.
    fn likeness(&self, a: Value, b: Value, depth: u32) -> u32 {
        let (x, y) = (&self.graph[a], &self.graph[b]);
        match (x.op, y.op) {
            _ if a == b => 4,
            (Op::Load(_), Op::Load(_)) if x.args == y.args => 2 + u32::from(are_adjacent(self.graph, &[a, b])),
            (Op::Binary(op), Op::Binary(same)) if op == same && depth > 0 => {
                let score = |first: usize| {
                    self.likeness(x.args[0], y.args[first], depth - 1)
                        + self.likeness(x.args[1], y.args[1 - first], depth - 1)
                };
                1 + score(0).max(score(1))
            }
            _ => u32::from(x.op == y.op),
        }
    }

    /// A vector stands after the last of its scalars, and so after the vectors of their operands.
    fn insert(&mut self, lanes: &Lanes, op: Op, args: &[Value]) -> Value {
        let kind = self.graph[lanes[0]].kind;
        let position = self.graph[lanes[0]].position;
        let node = self.graph.new_node(op, kind, args, position);
        self.graph[node].is_vector = !matches!(op, Op::Store(_));
        let end = lanes.iter().filter_map(|lane| self.places.get(lane)).max().map_or(0, |place| place + 1);
        self.inserted.push((end, node));
        node
    }

    fn make(&mut self, lanes: &Lanes) -> Value {
        if let Some(&made) = self.made.get(lanes) {
            return made;
        }
        let first = self.graph[lanes[0]].clone();
        let whole = |access: Access| Access { area: access.area.widened(), ..access };
        let vector = match (self.plan[lanes].clone(), first.op) {
            (Recipe::Gather, _) if lanes.iter().all(|&lane| lane == lanes[0]) => {
                self.insert(lanes, Op::Pack, &lanes[..1])
            }
            (Recipe::Gather, _) => self.insert(lanes, Op::Pack, lanes),
            (Recipe::Load, Op::Load(access)) => self.insert(lanes, Op::Load(whole(access)), &first.args),
            (Recipe::Load, op) => unreachable!("{op} was planned as a load"),
            (Recipe::Shuffle(source), _) => {
                let vector = self.make(&source);
                self.insert(&source, Op::Shuffle([0, 1].map(|at| u8::from(lanes[at] != source[0]))), &[vector])
            }
            (Recipe::Apply(_, operands), Op::Store(access)) => {
                let stored = self.make(&operands[0]);
                self.insert(lanes, Op::Store(whole(access)), &[&first.args[..first.args.len() - 1], &[stored]].concat())
            }
            (Recipe::Apply(op, operands), _) => {
                let operands: Vec<Value> = operands.iter().map(|operand| self.make(operand)).collect();
                self.insert(lanes, op, &operands)
            }
            (Recipe::AddAndSubtract(operands), _) => {
                let operands: Vec<Value> = operands.iter().map(|operand| self.make(operand)).collect();
                // Multiplying by 1 or -1 is exact.
                let sign = if first.op == Op::Binary(BinaryOp::Add) { 1.0_f64 } else { -1.0 };
                let signs = [sign, -sign].map(|sign| self.graph.constant(Kind::Double, sign.to_bits()));
                let signs = self.insert(lanes, Op::Pack, &signs);
                let signed = self.insert(lanes, Op::Binary(BinaryOp::Mul), &[operands[1], signs]);
                self.insert(lanes, Op::Binary(BinaryOp::Add), &[operands[0], signed])
            }
            (Recipe::Carry(next), _) => return self.carry(lanes, &next),
        };
        self.made.insert(lanes.clone(), vector);
        vector
    }

    /// States, and the code after the loop, get the scalars from the lanes.
    fn carry(&mut self, phis: &Lanes, next: &Lanes) -> Value {
        let header = self.header.expect("only a loop carries values");
        let kind = self.graph[phis[0]].kind;
        let position = self.graph[phis[0]].position;
        let initial: Lanes = phis.iter().map(|&phi| self.graph[phi].args[0]).collect();
        let initial = self.graph.at(self.graph[header].predecessors[0], position).vector(Op::Pack, kind, &initial);
        let vector = self.graph.new_phi(header, &[initial; 2]);
        self.made.insert(phis.clone(), vector);
        self.graph[vector].args[1] = self.make(next);
        for (&phi, lane) in phis.iter().zip(0..) {
            let scalar = self.graph.new_node(Op::Lane(lane), kind, &[vector], position);
            self.graph[header].nodes.insert(0, scalar);
            self.graph.replace(phi, scalar);
        }
        vector
    }
}
