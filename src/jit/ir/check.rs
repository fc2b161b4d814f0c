//! Tests a graph against the invariants that every pass must keep.

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg, Exit, Graph, Value};

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Graph {
    /// The first broken invariant, in words.
    pub fn check(&self) -> Result<(), String> {
        let cfg = Cfg::of(self);
        let mut places: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
        for &block in &cfg.order {
            self.check_edges(&cfg, block)?;
            for (index, &value) in self[block].phis.iter().chain(&self[block].nodes).enumerate() {
                ensure!(places[value].replace((block, index)).is_none(), "{value} stands in two places");
            }
        }
        let is_available = |value: Value, block: Block, index: usize| match places[value] {
            Some((home, at)) if home == block => at < index,
            Some((home, _)) => cfg.dominates(home, block),
            None => self.bits(value).is_some(),
        };
        for &block in &cfg.order {
            let data = &self[block];
            for &phi in &data.phis {
                ensure!(self[phi].args.len() == data.predecessors.len(), "{phi} does not match its predecessors");
                for (&arg, &from) in self[phi].args.iter().zip(&data.predecessors) {
                    ensure!(is_available(arg, from, usize::MAX), "{phi} takes {arg}, which does not reach {from}");
                    ensure!(self[arg].kind == self[phi].kind, "{phi} takes {arg}, which is of another kind");
                }
            }
            for (index, &value) in data.nodes.iter().enumerate() {
                ensure!(self.is_well_typed(value), "{value} is ill-typed");
                for input in self.inputs(value) {
                    ensure!(is_available(input, block, data.phis.len() + index), "{value} uses {input} undefined");
                }
            }
            ensure!(self.is_well_typed_exit(&data.exit), "the exit of {block} is ill-typed");
            for input in self.exit_inputs(block) {
                ensure!(is_available(input, block, usize::MAX), "the exit of {block} uses {input} undefined");
            }
        }
        Ok(())
    }

    fn check_edges(&self, cfg: &Cfg, block: Block) -> Result<(), String> {
        let data = &self[block];
        ensure!(!matches!(data.exit, Exit::Open), "{block} has no exit");
        for successor in data.exit.successors() {
            let predecessors = &self[successor].predecessors;
            ensure!(predecessors.contains(&block), "{successor} does not know its predecessor {block}");
            let is_split = matches!(data.exit, Exit::Jump(_)) || predecessors.len() == 1;
            ensure!(is_split, "the edge from {block} to {successor} is critical");
        }
        for &from in &data.predecessors {
            ensure!(cfg.is_reachable(from), "{block} has the unreachable predecessor {from}");
            ensure!(self[from].exit.successors().contains(&block), "{from} does not lead to {block}");
        }
        if cfg.is_header(self, block) {
            let is_natural = matches!(data.predecessors[..], [preheader, latch]
                if !cfg.dominates(block, preheader) && cfg.dominates(block, latch));
            ensure!(is_natural, "{block} is not the header of a natural loop");
        }
        Ok(())
    }
}
