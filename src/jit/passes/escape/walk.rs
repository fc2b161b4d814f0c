//! The walk through each block: nodes act on removed objects where they can, and have them made where they cannot.

use cranelift_entity::SecondaryMap;

use super::Lessons;
use super::candidates::Candidates;
use super::merge::OpenLoop;
use super::objects::{Contents, Object, Objects};
use crate::jit::ir::{Access, Area, Block, Cfg, Exit, Graph, Node, Op, RemovedObject, StateId, Test, Value};
use crate::layout::{Form, Kind};

pub(super) struct Walk<'a> {
    pub graph: &'a mut Graph,
    pub candidates: &'a Candidates,
    pub lessons: &'a mut Lessons,
    pub at_exit: SecondaryMap<Block, Objects>,
    /// By header.
    pub open_loops: SecondaryMap<Block, Option<OpenLoop>>,
    /// For each preheader, its `LoopEntry`, which waits until all that the loop needs has been made.
    pub loop_entries: SecondaryMap<Block, Option<Value>>,
    /// Guards that shared a state go on sharing it where they can.
    last_description: Option<StateId>,
}

/// Where objects are made: after what a block holds so far.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub block: Block,
    pub is_in_try: bool,
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a mut Graph, candidates: &'a Candidates, lessons: &'a mut Lessons) -> Walk<'a> {
        Walk {
            graph,
            candidates,
            lessons,
            at_exit: SecondaryMap::new(),
            open_loops: SecondaryMap::new(),
            loop_entries: SecondaryMap::new(),
            last_description: None,
        }
    }

    pub fn run(&mut self, cfg: &Cfg) {
        for &block in &cfg.order {
            let mut objects = if cfg.is_header(self.graph, block) { self.enter_loop(block) } else { self.merge(block) };
            for node in std::mem::take(&mut self.graph[block].nodes) {
                self.visit(&mut objects, block, node);
            }
            self.leave(&mut objects, block);
            self.at_exit[block] = objects;
        }
    }

    fn visit(&mut self, objects: &mut Objects, block: Block, node: Value) {
        self.graph.refresh(node);
        if self.candidates.contains(node) {
            objects.set(node, Object::Removed(Contents::default()));
        } else if self.graph[node].op == Op::LoopEntry {
            self.loop_entries[block] = Some(node);
        } else if !self.absorb(objects, block, node) {
            let place = Place { block, is_in_try: self.graph[self.graph[node].position].is_in_try };
            for index in 0..self.graph[node].args.len() {
                self.graph[node].args[index] = self.make(objects, place, self.graph[node].args[index]);
            }
            self.keep(objects, block, node);
        }
    }

    /// Appends a node whose arguments exist.
    pub fn keep(&mut self, objects: &Objects, block: Block, node: Value) {
        self.graph[node].state = self.graph[node].state.map(|state| self.describe(objects, state));
        self.graph[block].nodes.push(node);
    }

    fn leave(&mut self, objects: &mut Objects, block: Block) {
        let mut exit = std::mem::take(&mut self.graph[block].exit);
        // Of an exit's arguments only results can be objects, and no handler covers the way out of a method.
        for arg in exit.args_mut() {
            *arg = self.make(objects, Place { block, is_in_try: false }, self.graph.resolve(*arg));
        }
        match &mut exit {
            Exit::Deoptimize(state) => *state = self.describe(objects, *state),
            Exit::Jump(next) => self.jump(objects, block, *next),
            _ => {}
        }
        self.graph[block].exit = exit;
    }

    /// Does what a node does to a removed object, if that is possible without making it. Tells whether it was.
    fn absorb(&mut self, objects: &mut Objects, block: Block, node: Value) -> bool {
        let Node { op, kind, args, position, .. } = self.graph[node].clone();
        if op == Op::Compare(Test::Equal) && args.iter().any(|&arg| objects.removed(arg).is_some()) {
            let outcome = self.graph.constant(Kind::Int, (args[0] == args[1]).into());
            self.graph.replace(node, outcome);
            return true;
        }
        let Some(contents) = args.first().and_then(|&name| objects.removed_mut(name)) else { return false };
        match (op, &args[..]) {
            (Op::Load(Access { area: Area::Immutable, .. }), [_]) => {
                let Some(constant) = self.graph.at(block, position).fold(op, kind, &args) else { return false };
                self.graph.replace(node, constant);
            }
            (Op::Load(access), &[name]) if has_field(self.graph, name, access) => {
                let value = contents.get(self.graph, access);
                self.graph.replace(node, value);
            }
            (Op::Store(access), &[name, value]) if has_field(self.graph, name, access) => contents.set(access, value),
            (Op::MonitorEnter, _) => contents.locks += 1,
            (Op::MonitorExit, _) if contents.locks > 0 => contents.locks -= 1,
            (Op::KeepAlive, &[name]) => self.keep_contents_alive(objects, block, node, name),
            _ => return false,
        }
        true
    }

    fn keep_contents_alive(&mut self, objects: &Objects, block: Block, fence: Value, name: Value) {
        let holders = objects.reachable([name]);
        let held = holders.iter().filter_map(|&holder| objects.removed(holder)).flat_map(Contents::held);
        for value in held.filter_map(|value| objects.existing(value)) {
            if self.graph[value].kind == Kind::Ref && self.graph.bits(value).is_none() {
                self.graph.at(block, self.graph[fence].position).append(Op::KeepAlive, Kind::Int, &[value]);
            }
        }
    }

    /// A value that exists: if it is a removed object, that is made now, with all that it holds.
    pub fn make(&mut self, objects: &mut Objects, place: Place, value: Value) -> Value {
        self.make_within(objects, place, value, &mut Vec::new())
    }

    /// What an object holds is made first, so that its own stores follow its allocation and need no barrier. In a cycle
    /// that cannot be, and the object that is met again among the `holders` goes first.
    fn make_within(&mut self, objects: &mut Objects, place: Place, name: Value, holders: &mut Vec<Value>) -> Value {
        let Some(contents) = objects.removed(name).cloned() else { return objects.existing(name).unwrap_or(name) };
        if !holders.contains(&name) {
            holders.push(name);
            for held in contents.held() {
                self.make_within(objects, place, held, holders);
            }
            if let Some(made_in_cycle) = objects.existing(name) {
                return made_in_cycle;
            }
        }

        let Node { op, args, position, .. } = self.graph[name].clone();
        if place.is_in_try || self.graph[position].is_in_try {
            self.lessons.staying.insert(name);
        }
        let object = self.graph.at(place.block, position).append(op, Kind::Ref, &args);
        objects.set(name, Object::Made(object));
        for (access, held) in contents.fields {
            let held = self.make_within(objects, place, held, holders);
            if self.graph.bits(held) != Some(0) {
                self.graph.at(place.block, position).append(Op::Store(access), Kind::Int, &[object, held]);
            }
        }
        for _ in 0..contents.locks {
            self.graph.at(place.block, position).append(Op::MonitorEnter, Kind::Int, &[object]);
        }
        object
    }

    /// The state with a description of each removed object that it reaches.
    fn describe(&mut self, objects: &Objects, original: StateId) -> StateId {
        let names = objects.reachable(self.graph[original].values().map(|value| self.graph.resolve(value)));
        if names.is_empty() {
            return original;
        }
        let mut state = self.graph[original].clone();
        for name in names {
            let Some(Contents { fields, locks }) = objects.removed(name).cloned() else { continue };
            let (Op::New(class) | Op::NewArray(class)) = self.graph[name].op else {
                unreachable!("a candidate is an allocation")
            };
            let length = self.graph[name].args.first().and_then(|&length| self.graph.integer(length));
            state.objects.push(RemovedObject { name, class, length: length.map(|n| n as i32), fields, locks });
        }
        for value in state.values_mut() {
            let resolved = self.graph.resolve(*value);
            *value = objects.existing(resolved).unwrap_or(resolved);
        }
        let shared = self.last_description.filter(|&last| self.graph[last] == state);
        *self.last_description.insert(shared.unwrap_or_else(|| self.graph.states.push(state)))
    }
}

/// Behind a check that is sure to fail but is not folded yet, an access may be meant for another class or be out of
/// bounds. Taken for a field, it would spread to the paths that do run.
fn has_field(graph: &Graph, object: Value, access: Access) -> bool {
    match (graph[object].op, access.area) {
        (Op::New(class), Area::Field { class: holder, .. }) => {
            class.ancestry().any(|class| class.word().bits() == holder)
        }
        (Op::NewArray(class), area) => class.elements().is_some_and(|(element, layout)| {
            let is_own = match (element.storage.form(), area) {
                (Form::Flat(value), Area::ValueElements { class, .. }) => value.class.bits() == class,
                (Form::Scalar(own), Area::Elements(_)) => {
                    own.kind() == access.scalar.kind() && own.size() == access.scalar.size()
                }
                _ => false,
            };
            let length = graph.integer(graph[object].args[0]).and_then(|length| length.try_into().ok()).unwrap_or(0);
            is_own && usize::try_from(access.offset).is_ok_and(|offset| layout.extent(length).contains(&offset))
        }),
        _ => false,
    }
}
