//! Partial escape analysis. An object stays a list of SSA values until some path lets it escape, and is made there,
//! once, so its identity is the same as if it had been made where the program says. On paths where it never escapes it
//! costs nothing, and neither do its locks. A state describes it, so that deoptimization can still make it.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::jit::ir::{Access, Area, Block, Cfg, Exit, Graph, Loop, Op, RemovedObject, StateId, Test, Value};
use crate::layout::{ArrayLayout, ClassWord, Form, Kind};
use crate::runtime::Class;

const MAX_ARRAY_LENGTH: i64 = 16;

#[derive(Clone, PartialEq)]
enum Object {
    Removed { fields: Vec<(Access, Value)>, locks: u32 },
    Made(Value),
}

/// By the allocation that the program has.
type Objects = IndexMap<Value, Object, FxBuildHasher>;

struct Analysis<'g> {
    graph: &'g mut Graph,
    candidates: FxHashSet<Value>,
    /// The candidates, and the loads that may turn out to be one, that are live into each block.
    live: SecondaryMap<Block, Vec<Value>>,
    at_exit: SecondaryMap<Block, Objects>,
    /// For each loop's header, the phis of fields that the loop assigns.
    loop_phis: SecondaryMap<Block, Vec<(Value, Access, Value)>>,
    /// For each preheader, its `LoopEntry`, which waits until all that the loop needs has been made.
    loop_entries: SecondaryMap<Block, Option<Value>>,
    /// Guards that shared a state go on sharing it where they can.
    last_rewrite: Option<StateId>,
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let candidates = candidates(graph, &cfg);
    if candidates.is_empty() {
        return false;
    }
    let (loops, live) = (cfg.loops(graph), liveness(graph, &cfg, &candidates));
    let (at_exit, loop_phis, loop_entries) = Default::default();
    let mut this = Analysis { graph, candidates, live, at_exit, loop_phis, loop_entries, last_rewrite: None };
    for &block in &cfg.order {
        let mut objects = match loops.iter().find(|each| each.header == block) {
            Some(entered) => this.enter_loop(entered),
            None => this.merge(block),
        };
        for node in std::mem::take(&mut this.graph[block].nodes) {
            this.visit(&mut objects, block, node);
        }
        this.leave(&mut objects, block);
        this.at_exit[block] = objects;
    }
    true
}

/// Behind a check that is sure to fail but is not folded yet, an access may be meant for another class or be out of
/// bounds. Taken for a field, it would spread to the paths that do run.
fn has_field(graph: &Graph, object: Value, access: Access) -> bool {
    match (graph[object].op, access.area) {
        (_, Area::Immutable) => true,
        (Op::New(class), Area::Field { class: holder, .. }) => class.is_subtype_of(Class::from_word(ClassWord(holder))),
        (Op::NewArray(class), area) => class.elements().is_some_and(|(element, ArrayLayout { base, stride })| {
            let is_own = match (element.form, area) {
                (Form::Flat(value), Area::ValueElements { class, .. }) => value.class.0 == class,
                (Form::Scalar(own), Area::Elements(_)) => {
                    (own.kind(), own.size()) == (access.scalar.kind(), access.scalar.size())
                }
                _ => false,
            };
            let bytes = graph.integer(graph[object].args[0]).unwrap_or(0) * i64::from(stride);
            is_own && (0..bytes).contains(&(i64::from(access.offset) - i64::from(base)))
        }),
        _ => false,
    }
}

/// Whether a node needs a real object for this argument.
fn escapes(graph: &Graph, node: Value, argument: usize) -> bool {
    let is_field = |access: Access| has_field(graph, graph.resolve(graph[node].args[0]), access);
    match (graph[node].op, graph[node].args.len()) {
        (Op::Load(access), 1) => !is_field(access),
        (Op::Store(access), 2) => argument == 1 || !is_field(access),
        (Op::MonitorEnter | Op::MonitorExit | Op::KeepAlive | Op::Compare(Test::Equal), _) => false,
        _ => true,
    }
}

/// An allocation can move only outside `try`, since the place where it moves to has no state for a failure.
fn candidates(graph: &Graph, cfg: &Cfg) -> FxHashSet<Value> {
    let nodes = || cfg.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)).copied();
    let is_small = |node: &Value| match graph[*node].op {
        Op::NewArray(_) => graph.integer(graph[*node].args[0]).is_some_and(|length| length <= MAX_ARRAY_LENGTH),
        op => matches!(op, Op::New(_)),
    };
    let mut candidates: FxHashSet<Value> = nodes().filter(is_small).collect();
    let is_in_try = |node: Value| graph[graph[node].position].is_in_try;
    for node in nodes() {
        for (index, &arg) in graph[node].args.iter().enumerate() {
            if graph.is_allocation(arg) && (is_in_try(node) || is_in_try(arg)) && escapes(graph, node, index) {
                candidates.remove(&arg);
            }
        }
    }
    candidates
}

fn liveness(graph: &Graph, cfg: &Cfg, candidates: &FxHashSet<Value>) -> SecondaryMap<Block, Vec<Value>> {
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        for &node in &graph[block].nodes {
            let is_loaded = matches!(graph[node].op, Op::Load(_)) && graph[node].kind == Kind::Ref;
            if candidates.contains(&node) || is_loaded && homes[graph[node].args[0]].is_some() {
                homes[node] = Some(block);
            }
        }
    }
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let data = &graph[block];
        let inputs = data.nodes.iter().flat_map(|&node| graph.inputs(node)).chain(graph.exit_inputs(block));
        let merged =
            data.phis.iter().flat_map(|&phi| graph[phi].args.iter().copied().zip(data.predecessors.iter().copied()));
        uses.extend(inputs.map(|input| (input, block)).chain(merged).filter(|used| homes[used.0].is_some()));
    }
    let mut live: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    while let Some((value, block)) = uses.pop() {
        if homes[value] != Some(block) && !live[block].contains(&value) {
            live[block].push(value);
            uses.extend(graph[block].predecessors.iter().map(|&from| (value, from)));
        }
    }
    live
}

fn fields_of(objects: &Objects, name: Value) -> Option<&[(Access, Value)]> {
    if let Object::Removed { fields, .. } = objects.get(&name)? { Some(fields) } else { None }
}

fn set_field(objects: &mut Objects, name: Value, access: Access, value: Value) {
    if let Some(Object::Removed { fields, .. }) = objects.get_mut(&name) {
        fields.retain(|field| field.0.offset != access.offset);
        fields.push((access, value));
    }
}

/// The objects among `roots`, and those that removed ones hold.
fn reachable(objects: &Objects, roots: impl Iterator<Item = Value>) -> Vec<Value> {
    let (mut found, mut pending) = (Vec::new(), roots.collect::<Vec<_>>());
    while let Some(value) = pending.pop() {
        if objects.contains_key(&value) && !found.contains(&value) {
            found.push(value);
            pending.extend(fields_of(objects, value).into_iter().flatten().map(|field| field.1));
        }
    }
    found
}

impl Analysis<'_> {
    fn field(&mut self, objects: &Objects, name: Value, access: Access) -> Value {
        let stored = fields_of(objects, name).into_iter().flatten().find(|field| field.0.offset == access.offset);
        stored.map_or_else(|| self.graph.constant(access.scalar.kind(), 0), |field| field.1)
    }

    /// A value that exists: if it is a removed object, that is made at the end of `block`.
    fn make(&mut self, objects: &mut Objects, block: Block, value: Value) -> Value {
        self.make_after(objects, block, value, &mut Vec::new())
    }

    /// What an object holds is made first, so that its own stores follow its allocation and need no barrier.
    fn make_after(&mut self, objects: &mut Objects, block: Block, name: Value, holders: &mut Vec<Value>) -> Value {
        if let Some(fields) = fields_of(objects, name).filter(|_| !holders.contains(&name)) {
            holders.push(name);
            for (_, held) in Vec::from(fields) {
                self.make_after(objects, block, held, holders);
            }
        }
        let (fields, locks) = match objects.get(&name) {
            Some(Object::Removed { fields, locks }) => (fields.clone(), *locks),
            Some(Object::Made(object)) => return *object,
            None => return name,
        };
        let original = self.graph[name].clone();
        let object = self.graph.at(block, original.position).append(original.op, Kind::Ref, &original.args);
        objects.insert(name, Object::Made(object));
        for (access, held) in fields {
            let held = self.make_after(objects, block, held, holders);
            if self.graph.bits(held) != Some(0) {
                self.graph.at(block, original.position).append(Op::Store(access), Kind::Int, &[object, held]);
            }
        }
        for _ in 0..locks {
            self.graph.at(block, original.position).append(Op::MonitorEnter, Kind::Int, &[object]);
        }
        object
    }

    fn make_at_exit(&mut self, block: Block, value: Value) -> Value {
        let mut objects = std::mem::take(&mut self.at_exit[block]);
        let made = self.make(&mut objects, block, value);
        self.at_exit[block] = objects;
        made
    }

    fn visit(&mut self, objects: &mut Objects, block: Block, node: Value) {
        self.graph.refresh(node);
        if self.candidates.contains(&node) {
            objects.insert(node, Object::Removed { fields: Vec::new(), locks: 0 });
        } else if self.graph[node].op == Op::LoopEntry {
            self.loop_entries[block] = Some(node);
        } else if !self.absorb(objects, block, node) {
            for index in 0..self.graph[node].args.len() {
                self.graph[node].args[index] = self.make(objects, block, self.graph[node].args[index]);
            }
            self.graph[node].state = self.graph[node].state.map(|state| self.describe(objects, state));
            self.graph[block].nodes.push(node);
        }
    }

    /// Does what a node does to a removed object, if that is possible without making it.
    fn absorb(&mut self, objects: &mut Objects, block: Block, node: Value) -> bool {
        let crate::jit::ir::Node { op, kind, args, position, .. } = self.graph[node].clone();
        let is_removed =
            |index: &usize| fields_of(objects, args[*index]).is_some() && !escapes(self.graph, node, *index);
        let Some(name) = (0..args.len()).find(is_removed).map(|index| args[index]) else { return false };
        let result = match (op, objects.get_mut(&name)) {
            (Op::Load(Access { area: Area::Immutable, .. }), _) => self.graph.at(block, position).fold(op, kind, &args),
            (Op::Load(access), _) => Some(self.field(objects, name, access)),
            (Op::Compare(_), _) => Some(self.graph.constant(Kind::Int, (args[0] == args[1]).into())),
            (Op::Store(access), _) => {
                set_field(objects, name, access, args[1]);
                return true;
            }
            (Op::MonitorEnter | Op::MonitorExit, Some(Object::Removed { locks, .. })) => {
                let changed = locks.checked_add_signed(if op == Op::MonitorEnter { 1 } else { -1 });
                return changed.map(|changed| *locks = changed).is_some();
            }
            _ => return true,
        };
        result.map(|result| self.graph.replace(node, result)).is_some()
    }

    /// The state with a description of each removed object that it reaches.
    fn describe(&mut self, objects: &Objects, original: StateId) -> StateId {
        let names = reachable(objects, self.graph[original].values().map(|value| self.graph.resolve(value)));
        if names.is_empty() {
            return original;
        }
        let mut state = self.graph[original].clone();
        for name in names {
            if let (Object::Removed { fields, locks }, Op::New(class) | Op::NewArray(class)) =
                (&objects[&name], self.graph[name].op)
            {
                let length =
                    self.graph[name].args.first().and_then(|&length| self.graph.integer(length)).map(|n| n as i32);
                state.objects.push(RemovedObject { name, class, length, fields: fields.clone(), locks: *locks });
            }
        }
        for value in state.values_mut() {
            *value = self.graph.resolve(*value);
            if let Some(Object::Made(object)) = objects.get(value) {
                *value = *object;
            }
        }
        let shared = self.last_rewrite.filter(|&last| self.graph[last] == state);
        *self.last_rewrite.insert(shared.unwrap_or_else(|| self.graph.states.push(state)))
    }

    fn leave(&mut self, objects: &mut Objects, block: Block) {
        let mut exit = std::mem::take(&mut self.graph[block].exit);
        exit.args_mut().iter_mut().for_each(|arg| *arg = self.make(objects, block, self.graph.resolve(*arg)));
        match &mut exit {
            Exit::Deoptimize(state) => *state = self.describe(objects, *state),
            Exit::Jump(next) => {
                let (edge, field_phis) = (self.graph.predecessor_index(*next, block), self.loop_phis[*next].clone());
                for &(name, access, phi) in &field_phis {
                    self.graph[phi].args[edge] = self.field(objects, name, access);
                }
                for phi in self.graph[*next].phis.clone() {
                    self.graph[phi].args[edge] =
                        self.make(objects, block, self.graph.resolve(self.graph[phi].args[edge]));
                }
            }
            _ => {}
        }
        self.graph[block].exit = exit;
    }

    fn live_objects(&self, block: Block, from: Block) -> Vec<Value> {
        reachable(&self.at_exit[from], self.live[block].iter().map(|&value| self.graph.resolve(value)))
    }

    fn merge(&mut self, block: Block) -> Objects {
        let predecessors = self.graph[block].predecessors.clone();
        match predecessors[..] {
            [] => return Objects::default(),
            [only] => return self.at_exit[only].clone(),
            _ => {}
        }
        // Making an object on one path makes what it holds, so decisions are repeated until they stand.
        while let Some((name, from)) = self.next_to_make(block, &predecessors) {
            self.make_at_exit(from, name);
        }
        let mut merged = Objects::default();
        for name in self.live_objects(block, predecessors[0]) {
            if !predecessors.iter().all(|&from| self.at_exit[from].contains_key(&name)) {
                continue;
            }
            let object = match self.at_exit[predecessors[0]][&name] {
                Object::Made(_) => {
                    let made: Vec<Value> = predecessors.iter().map(|&from| self.make_at_exit(from, name)).collect();
                    Object::Made(self.graph.merge_values(block, &made))
                }
                Object::Removed { locks, .. } => {
                    let accesses = accesses_of(predecessors.iter().map(|&from| &self.at_exit[from]), name);
                    let mut merge_field = |access| {
                        let mut values = self.values_of(&predecessors, name, access);
                        if values.iter().any(|&value| value != values[0]) {
                            values = predecessors
                                .iter()
                                .zip(values)
                                .map(|(&from, value)| self.make_at_exit(from, value))
                                .collect();
                        }
                        (access, self.graph.merge_values(block, &values))
                    };
                    Object::Removed { fields: accesses.into_iter().map(&mut merge_field).collect(), locks }
                }
            };
            merged.insert(name, object);
        }
        merged
    }

    fn values_of(&mut self, predecessors: &[Block], name: Value, access: Access) -> Vec<Value> {
        let mut value_in = |from: Block| {
            let objects = std::mem::take(&mut self.at_exit[from]);
            let value = self.field(&objects, name, access);
            self.at_exit[from] = objects;
            value
        };
        predecessors.iter().map(|&from| value_in(from)).collect()
    }

    /// An object that is removed on one path into a merge, and cannot stay so.
    fn next_to_make(&mut self, block: Block, predecessors: &[Block]) -> Option<(Value, Block)> {
        let locks = |objects: &Objects, name| match objects.get(&name) {
            Some(Object::Removed { locks, .. }) => Some(*locks),
            _ => None,
        };
        for &from in predecessors {
            for name in self.live_objects(block, from) {
                let Some(own) = locks(&self.at_exit[from], name) else { continue };
                if predecessors.iter().any(|&other| locks(&self.at_exit[other], name) != Some(own)) {
                    return Some((name, from));
                }
                for (access, held) in fields_of(&self.at_exit[from], name)?.to_vec() {
                    let is_removed = locks(&self.at_exit[from], held).is_some();
                    if is_removed && self.values_of(predecessors, name, access).iter().any(|&other| other != held) {
                        return Some((held, from));
                    }
                }
            }
        }
        None
    }

    /// An object stays removed through a loop that only reads and writes its fields.
    fn enter_loop(&mut self, entered: &Loop) -> Objects {
        let (header, preheader) = (entered.header, entered.preheader);
        let phis = entered.blocks.iter().flat_map(|&block| &self.graph[block].phis).copied();
        let (mut needed, mut assigned) = (Vec::new(), Vec::new());
        for node in phis.chain(entered.nodes(self.graph)) {
            for (index, &arg) in self.graph[node].args.iter().enumerate() {
                let arg = self.graph.resolve(arg);
                let Some(fields) = fields_of(&self.at_exit[preheader], arg) else { continue };
                match self.graph[node].op {
                    _ if escapes(self.graph, node, index) => needed.push(arg),
                    Op::Load(access) | Op::Store(access) => {
                        needed
                            .extend(fields.iter().filter(|field| field.0.offset == access.offset).map(|field| field.1));
                        if matches!(self.graph[node].op, Op::Store(_)) && !assigned.contains(&(arg, access)) {
                            assigned.push((arg, access));
                        }
                    }
                    _ => {}
                }
            }
        }
        for value in needed {
            self.make_at_exit(preheader, value);
        }

        let mut objects = self.at_exit[preheader].clone();
        if let Some(entry) = self.loop_entries[preheader] {
            self.graph[entry].state = self.graph[entry].state.map(|state| self.describe(&objects, state));
            self.graph[preheader].nodes.push(entry);
        }
        for (name, access) in assigned
            .into_iter()
            .filter(|&(name, _)| fields_of(&self.at_exit[preheader], name).is_some())
            .collect::<Vec<_>>()
        {
            let initial = self.field(&objects, name, access);
            let initial = self.make(&mut objects, preheader, initial);
            let phi = self.graph.new_phi(header, &[initial, initial]);
            set_field(&mut objects, name, access, phi);
            self.loop_phis[header].push((name, access, phi));
        }
        objects
    }
}

/// Every field of an object that any of the paths has written.
fn accesses_of<'a>(paths: impl Iterator<Item = &'a Objects>, name: Value) -> Vec<Access> {
    let fields = paths.filter_map(|objects| fields_of(objects, name)).flatten();
    let mut accesses: Vec<Access> = fields.map(|field| field.0).collect();
    accesses.sort_unstable_by_key(|access| access.offset);
    accesses.dedup_by_key(|access| access.offset);
    accesses
}
