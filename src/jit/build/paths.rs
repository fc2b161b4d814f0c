//! Paths through the code: how they split, join and loop.

use smallvec::SmallVec;

use super::{Builder, Refusal};
use crate::code::Pc;
use crate::jit::ir::{Block, Exit, Op, Predicate, StateId, Value};
use crate::layout::Kind;
use crate::runtime::{Class, Observed};

/// How many times a loop is taken to repeat, for weighing calls against each other.
const LOOP_WEIGHT: f32 = 8.0;
/// A side of a branch that is rarer than this is laid out away from the rest.
const COLD_CHANCE: f32 = 0.002;
const KNOWN_CLASSES: usize = 24;

/// One way through the code so far.
#[derive(Clone)]
pub(super) struct Path {
    pub block: Block,
    pub slots: Vec<Option<Value>>,
    /// A state that no side effect has followed.
    pub checkpoint: Option<StateId>,
    /// References whose exact class has been checked on the way here; the latest few.
    pub classes: Vec<(Value, &'static Class)>,
    /// Runs for each run of the compiled method, roughly.
    pub frequency: f32,
    /// It has ended, and what is still added to it is never reached.
    pub is_dead: bool,
}

impl Path {
    pub fn start(block: Block, frame_size: u16) -> Path {
        let slots = vec![None; frame_size.into()];
        Path { block, slots, checkpoint: None, classes: Vec::new(), frequency: 1.0, is_dead: false }
    }

    pub fn learn_class(&mut self, object: Value, class: &'static Class) {
        self.classes.truncate(KNOWN_CLASSES - 1);
        self.classes.insert(0, (object, class));
    }
}

impl Builder {
    /// Takes the current path away, and leaves a dead one.
    pub(super) fn take_path(&mut self) -> Option<Path> {
        let path = (!self.path.is_dead).then(|| self.path.clone())?;
        self.path.is_dead = true;
        self.path.block = self.graph.new_block();
        Some(path)
    }

    pub(super) fn end_path(&mut self, exit: Exit) {
        if let Some(path) = self.take_path() {
            self.graph.end(path.block, exit);
        }
    }

    /// Ends the current path with `values` for its slots.
    pub(super) fn yield_path(&mut self, values: &[Value]) -> Option<Path> {
        self.take_path().map(|path| Path { slots: values.iter().copied().map(Some).collect(), ..path })
    }

    pub(super) fn go_to(&mut self, to: Pc) {
        if let Some(path) = self.take_path() {
            let scope = self.scope_mut();
            let target = scope.plan.target(scope.current, to);
            scope.arrivals[target].push(path);
        }
    }

    /// A path in a new block that a share of the current one's runs takes.
    pub(super) fn offshoot(&mut self, chance: f32) -> Path {
        let block = self.graph.new_block();
        self.graph[block].is_cold = self.graph[self.path.block].is_cold || chance < COLD_CHANCE;
        self.graph[block].ends_in_try = self.graph[self.path.block].ends_in_try;
        Path { block, frequency: self.path.frequency * chance, ..self.path.clone() }
    }

    /// Goes on where the predicate holds, and returns the path where it does not. Either may be dead.
    pub(super) fn split(&mut self, predicate: Predicate, chance: f32) -> Path {
        let (mut holds, mut fails) = (self.offshoot(chance), self.offshoot(1.0 - chance));
        match self.graph.outcome(predicate) {
            _ if self.path.is_dead => {}
            Some(true) => return Path { is_dead: true, ..fails },
            Some(false) => (fails, holds.is_dead) = (self.path.clone(), true),
            None => self.graph.end(self.path.block, Exit::branch(predicate, holds.block, fails.block, chance)),
        }
        self.path = holds;
        fails
    }

    /// Builds `rarely` on a side path that does not come back, where the predicate fails.
    pub(super) fn unless(&mut self, predicate: Predicate, rarely: impl FnOnce(&mut Builder)) {
        let fails = self.split(predicate, 1.0);
        if !fails.is_dead {
            let holds = std::mem::replace(&mut self.path, fails);
            rarely(self);
            self.path = holds;
        }
    }

    /// Builds both sides of a choice within one instruction, and merges what they yield.
    pub(super) fn choose(
        &mut self,
        predicate: Predicate,
        chance: f32,
        yes: impl FnOnce(&mut Builder) -> Vec<Value>,
        no: impl FnOnce(&mut Builder) -> Vec<Value>,
    ) -> Vec<Value> {
        let other = self.split(predicate, chance);
        let from_yes = yes(self);
        let first = self.yield_path(&from_yes);
        self.path = other;
        let from_no = no(self);
        let second = self.yield_path(&from_no);
        self.join_results(first.into_iter().chain(second).collect()).unwrap_or(from_no)
    }

    /// Merges paths that carry results in place of slots. The current slots stay.
    pub(super) fn join_results(&mut self, paths: Vec<Path>) -> Option<Vec<Value>> {
        let slots = self.path.slots.clone();
        self.join(paths, |_| true)
            .then(|| std::mem::replace(&mut self.path.slots, slots).into_iter().flatten().collect())
    }

    /// Makes the merge of `paths` current, if there are any.
    pub(super) fn join(&mut self, mut paths: Vec<Path>, is_live: impl Fn(usize) -> bool) -> bool {
        if paths.len() < 2 {
            return paths.pop().map(|only| self.path = only).is_some();
        }
        let block = self.graph.new_block();
        self.graph[block].is_cold = paths.iter().all(|path| self.graph[path.block].is_cold);
        self.graph[block].ends_in_try = paths.iter().any(|path| self.graph[path.block].ends_in_try);
        for path in &paths {
            self.graph.end(path.block, Exit::Jump(block));
        }
        let mut merge = |slot: usize| {
            let values: SmallVec<[Value; 4]> = paths.iter().map(|path| path.slots[slot]).collect::<Option<_>>()?;
            let agree = values.iter().all(|&value| self.graph[value].kind == self.graph[values[0]].kind);
            agree.then(|| self.graph.merge_values(block, &values))
        };
        let slots = (0..paths[0].slots.len()).map(|slot| is_live(slot).then(|| merge(slot)).flatten()).collect();
        let checkpoint =
            paths[0].checkpoint.filter(|_| paths.iter().all(|path| path.checkpoint == paths[0].checkpoint));
        let frequency = paths.iter().map(|path| path.frequency).sum();
        let mut classes = std::mem::take(&mut paths[0].classes);
        classes.retain(|known| paths[1..].iter().all(|path| path.classes.contains(known)));
        self.path = Path { block, slots, checkpoint, classes, frequency, is_dead: false };
        true
    }

    /// Starts a loop's header, with a phi for each of the `varying` slots.
    pub(super) fn open_loop(&mut self, varying: &[usize]) -> Block {
        if self.speculation.guards() {
            let state = self.state_before(Observed::FAILED_HOISTING);
            let entry = self.cursor().append(Op::LoopEntry, Kind::Int, &[]);
            self.graph[entry].state = Some(state);
        }
        let header = self.offshoot(LOOP_WEIGHT);
        self.graph.end(self.path.block, Exit::Jump(header.block));
        self.path = Path { checkpoint: None, ..header };
        for &slot in varying {
            self.path.slots[slot] = self.path.slots[slot].map(|initial| self.open_phi(initial));
        }
        self.path.block
    }

    /// Until the loop is closed a phi also takes itself, so that nothing is concluded from its first value alone.
    fn open_phi(&mut self, initial: Value) -> Value {
        let phi = self.graph.new_phi(self.path.block, &[initial; 2]);
        self.graph[phi].args[1] = phi;
        phi
    }

    pub(super) fn close_loop(
        &mut self,
        header: Block,
        varying: &[usize],
        back_edges: Vec<Path>,
    ) -> Result<(), Refusal> {
        if self.join(back_edges, |slot| varying.contains(&slot)) {
            for (index, &slot) in varying.iter().enumerate() {
                let phi = self.graph[header].phis[index];
                let next = self.path.slots[slot].filter(|&next| self.graph[next].kind == self.graph[phi].kind);
                self.graph[phi].args[1] = next.ok_or(Refusal("a slot changes its kind in a loop"))?;
            }
            self.end_path(Exit::Jump(header));
        }
        Ok(())
    }
}
