//! One walk in dominator order that folds, numbers values, forwards loads and stores, and decides each guard and branch
//! that an earlier one has decided. Null, range and class checks are all guards, so this is where repeated ones go.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::Memory;
use crate::jit::ir::{Args, Block, Cfg, Exit, Graph, Node, Op, Predicate, Test, Value};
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
        let Node { op, kind, args, position, is_vector, .. } = self.graph[node].clone();
        if is_vector {
            return self.number(block, node);
        }
        let before = self.graph[block].nodes.len();
        if let Some(folded) = self.graph.at(block, position).fold(op, kind, &args) {
            self.number_from(block, before);
            return Some(self.graph.resolve(folded));
        }
        if op == Op::Select
            && let Some(outcome) = self.outcome(block, args[0].into())
        {
            return Some(if outcome { args[1] } else { args[2] });
        }
        self.number(block, node)
    }

    /// An equal computation that is available here.
    fn number(&mut self, block: Block, node: Value) -> Option<Value> {
        let node_data = &self.graph[node];
        if !node_data.op.effect().is_repeatable() {
            return None;
        }
        let places = self.known.entry((node_data.op, node_data.kind, node_data.args.clone())).or_default();
        if let Some(&(_, earlier)) = places.iter().rev().find(|&&(place, _)| self.cfg.dominates(place, block)) {
            return Some(earlier);
        }
        places.push((block, node));
        None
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
        let value = self.graph.resolve(predicate.value);
        let before = self.graph[block].nodes.len();
        let position = self.graph[value].position;
        let simpler = self.graph.at(block, position).simplify_predicate(Predicate { value, ..predicate });
        self.number_from(block, before);
        Predicate { value: self.graph.resolve(simpler.value), ..simpler }
    }

    /// Whether the predicate holds in a block, if that is known.
    fn outcome(&self, block: Block, predicate: Predicate) -> Option<bool> {
        if let Some(outcome) = self.graph.outcome(predicate) {
            return Some(outcome);
        }
        let is_true =
            self.learned(block, predicate.value).or_else(|| self.learned_from_twin(block, predicate.value))?;
        Some(is_true == predicate.expected)
    }

    fn learned(&self, block: Block, condition: Value) -> Option<bool> {
        let facts = self.facts.get(&condition)?;
        let &(_, is_true) = facts.iter().find(|&&(place, _)| self.cfg.dominates(place, block))?;
        Some(is_true)
    }

    /// Between numbers that are not negative, the signed and the unsigned test are one.
    fn learned_from_twin(&self, block: Block, condition: Value) -> Option<bool> {
        let node = &self.graph[condition];
        let (other, sign_bearer) = match node.op {
            Op::Compare(Test::Below) => (Test::Less, node.args[0]),
            Op::Compare(Test::Less) => (Test::Below, node.args[1]),
            _ => return None,
        };
        let twins = self.known.get(&(Op::Compare(other), Kind::Int, node.args.clone()))?;
        let twin_holds = twins.iter().find_map(|&(_, twin)| self.learned(block, twin))?;
        (twin_holds && !self.graph.range(sign_bearer).may_be_negative()).then_some(true)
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
                    let case = cases.iter().find(|&&(label, _)| i64::from(label) == key);
                    let target = case.map_or(targets.len() - 1, |&(_, target)| target);
                    self.graph.replace_exit(block, Exit::Jump(targets[target]));
                }
            }
            _ => {}
        }
    }
}
