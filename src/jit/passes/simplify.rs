//! One walk in dominator order that folds, numbers values, forwards loads and stores, and decides each guard and branch
//! that an earlier one has decided. Null, range and class checks are all guards, so this is where repeated ones go.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::Memory;
use crate::jit::ir::{Args, Block, Cfg, Exit, Graph, Op, Predicate, Test, Value};
use crate::layout::Kind;

/// Things that hold in a block, and in all that it dominates.
type Places<T> = SmallVec<[(Block, T); 2]>;

struct Simplifier<'g> {
    graph: &'g mut Graph,
    cfg: Cfg,
    /// Each computation so far, with the blocks where it stands.
    known: FxHashMap<(Op, Kind, Args), Places<Value>>,
    /// For each condition, the blocks from which on its outcome is known.
    facts: FxHashMap<Value, Places<bool>>,
}

pub(super) fn run(graph: &mut Graph) -> bool {
    let cfg = Cfg::of(graph);
    let mut memory = Memory::new(graph, &cfg);
    let mut this = Simplifier { graph, cfg, known: FxHashMap::default(), facts: FxHashMap::default() };
    for index in 0..this.cfg.order.len() {
        let block = this.cfg.order[index];
        memory.enter(this.graph, block);
        for node in std::mem::take(&mut this.graph[block].nodes) {
            this.graph.refresh(node);
            if let Op::Guard { expected } = this.graph[node].op {
                if !this.guard(block, node, expected) {
                    break;
                }
            } else if let Some(same) = this.simpler(block, node).or_else(|| memory.visit(this.graph, node)) {
                this.graph.replace(node, same);
            } else {
                this.graph[block].nodes.push(node);
            }
        }
        memory.leave(block);
        this.exit(block);
    }
    true
}

impl Simplifier<'_> {
    fn simpler(&mut self, block: Block, node: Value) -> Option<Value> {
        let crate::jit::ir::Node { op, kind, args, position, is_vector, .. } = self.graph[node].clone();
        if is_vector {
            return self.number(block, node);
        }
        let before = self.graph[block].nodes.len();
        if let Some(folded) = self.graph.at(block, position).fold(op, kind, &args) {
            self.number_from(block, before);
            return Some(self.graph.resolve(folded));
        }
        match op {
            Op::Select => self.outcome(block, args[0].into()).map(|outcome| args[if outcome { 1 } else { 2 }]),
            _ => None,
        }
        .or_else(|| self.number(block, node))
    }

    /// An equal computation that is available here.
    fn number(&mut self, block: Block, node: Value) -> Option<Value> {
        let node_data = &self.graph[node];
        node_data.op.effect().is_repeatable().then_some(())?;
        let places = self.known.entry((node_data.op, node_data.kind, node_data.args.clone())).or_default();
        let earlier = places.iter().rev().find(|place| self.cfg.dominates(place.0, block)).map(|place| place.1);
        if earlier.is_none() {
            places.push((block, node));
        }
        earlier
    }

    /// Numbers the nodes that folding has just appended.
    fn number_from(&mut self, block: Block, start: usize) {
        for node in self.graph[block].nodes.split_off(start) {
            self.graph.refresh(node);
            match self.number(block, node) {
                Some(earlier) => self.graph.replace(node, earlier),
                None => self.graph[block].nodes.push(node),
            }
        }
    }

    fn predicate(&mut self, block: Block, predicate: Predicate) -> Predicate {
        let (value, before) = (self.graph.resolve(predicate.value), self.graph[block].nodes.len());
        let position = self.graph[value].position;
        let simpler = self.graph.at(block, position).simplify_predicate(Predicate { value, ..predicate });
        self.number_from(block, before);
        Predicate { value: self.graph.resolve(simpler.value), ..simpler }
    }

    fn outcome(&self, block: Block, predicate: Predicate) -> Option<bool> {
        let learned = |value: Value| {
            self.facts.get(&value)?.iter().find(|fact| self.cfg.dominates(fact.0, block)).map(|fact| fact.1)
        };
        // Between numbers that are not negative, the signed and the unsigned test are one.
        let twin = || {
            let node = &self.graph[predicate.value];
            let (other, sign_bearer) = match node.op {
                Op::Compare(Test::Below) => (Test::Less, 0),
                Op::Compare(Test::Less) => (Test::Below, 1),
                _ => return None,
            };
            let twins = self.known.get(&(Op::Compare(other), Kind::Int, node.args.clone()))?;
            twins
                .iter()
                .find_map(|twin| learned(twin.1))
                .filter(|&holds| holds && self.graph.range(node.args[sign_bearer]).0 >= 0)
        };
        let known = || learned(predicate.value).or_else(twin).map(|outcome| outcome == predicate.expected);
        self.graph.outcome(predicate).or_else(known)
    }

    fn learn(&mut self, block: Block, predicate: Predicate) {
        self.facts.entry(predicate.value).or_default().push((block, predicate.expected));
    }

    /// Whether the block goes on after the guard.
    fn guard(&mut self, block: Block, node: Value, expected: bool) -> bool {
        let predicate = self.predicate(block, Predicate { value: self.graph[node].args[0], expected });
        match (self.outcome(block, predicate), self.graph[node].state) {
            (Some(true), _) => {}
            (Some(false), Some(state)) => {
                self.graph.replace_exit(block, Exit::Deoptimize(state));
                return false;
            }
            _ => {
                self.graph[node].op = Op::Guard { expected: predicate.expected };
                self.graph[node].args[0] = predicate.value;
                self.graph[block].nodes.push(node);
                self.learn(block, predicate);
            }
        }
        true
    }

    fn exit(&mut self, block: Block) {
        match self.graph[block].exit.clone() {
            Exit::Branch { condition, yes, no, chance } => {
                let predicate = self.predicate(block, condition.into());
                if let Some(outcome) = self.outcome(block, predicate) {
                    return self.graph.replace_exit(block, Exit::Jump(if outcome { yes } else { no }));
                }
                self.learn(yes, predicate);
                self.learn(no, !predicate);
                self.graph[block].exit = Exit::branch(predicate, yes, no, chance);
            }
            Exit::Switch { key, cases, targets } => {
                if let Some(key) = self.graph.integer(self.graph.resolve(key)) {
                    let case = cases.iter().find(|case| i64::from(case.0) == key);
                    self.graph.replace_exit(block, Exit::Jump(targets[case.map_or(targets.len() - 1, |case| case.1)]));
                }
            }
            _ => {}
        }
    }
}
