//! The order, the dominators and the loops of a graph.

use std::cell::OnceCell;
use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::{Block, Graph, Op, StateId, Value};
use crate::runtime::Observed;

/// A natural loop: the preheader jumps to the header from outside, and the latch from inside.
pub struct Loop {
    pub header: Block,
    pub preheader: Block,
    pub latch: Block,
    /// In order, with the header first and with those of inner loops.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

impl Loop {
    /// The node that holds the state in front of the loop, while there is one.
    pub fn entry(&self, graph: &Graph) -> Option<Value> {
        graph[self.preheader].nodes.iter().rev().copied().find(|&node| graph[node].op == Op::LoopEntry)
    }

    /// The state for guards that bet on what the loop will do, unless such a bet has been lost before.
    pub fn state_for_bets(&self, graph: &Graph) -> Option<StateId> {
        graph[self.entry(graph)?].state.filter(|&state| !graph.has_observed(state, Observed::FAILED_HOISTING))
    }

    pub fn nodes<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| &graph[block].nodes).copied()
    }

    /// Which values are defined inside.
    pub fn definitions(&self, graph: &Graph) -> SecondaryMap<Value, bool> {
        let mut is_inside = SecondaryMap::new();
        let phis = self.blocks.iter().flat_map(|&block| &graph[block].phis).copied();
        for value in phis.chain(self.nodes(graph)) {
            is_inside[value] = true;
        }
        is_inside
    }
}

/// What follows from the edges of a graph. It is stale once an edge changes.
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Each block's place in the order, counted from 1.
    rank: SecondaryMap<Block, u32>,
    dominator: SecondaryMap<Block, Option<Block>>,
    /// For each block, the numbers that a preorder walk of the dominator tree gives to it and to all that it dominates.
    subtrees: OnceCell<SecondaryMap<Block, Range<u32>>>,
}

impl Cfg {
    pub fn of(graph: &Graph) -> Cfg {
        let mut rank = SecondaryMap::with_capacity(graph.blocks.len());
        let mut order = Vec::new();
        let mut stack = vec![(Graph::ENTRY, graph[Graph::ENTRY].exit.successors())];
        while let Some((block, unvisited)) = stack.last_mut() {
            match unvisited.pop() {
                Some(next) if rank[next] == 0 => {
                    rank[next] = 1;
                    stack.push((next, graph[next].exit.successors()));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        for (&block, place) in order.iter().zip(1..) {
            rank[block] = place;
        }

        // All cycles are natural loops, so their back edges do not matter and one round is enough.
        let mut cfg = Cfg { order, rank, dominator: SecondaryMap::new(), subtrees: OnceCell::new() };
        for index in 1..cfg.order.len() {
            let block = cfg.order[index];
            let earlier = graph[block].predecessors.iter().filter(|&&other| cfg.is_forward(other, block));
            cfg.dominator[block] = earlier.copied().reduce(|a, b| cfg.common_dominator(a, b));
        }
        cfg
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != 0
    }

    fn is_forward(&self, from: Block, to: Block) -> bool {
        (1..self.rank[to]).contains(&self.rank[from])
    }

    /// Whether a back edge leads here.
    pub fn is_header(&self, graph: &Graph, block: Block) -> bool {
        graph[block].predecessors.iter().any(|&other| self.rank[other] >= self.rank[block])
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominator[block]
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        debug_assert!(self.is_reachable(a) && self.is_reachable(b));
        while a != b {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            *later = self.dominator[*later].expect("only the entry has no dominator");
        }
        a
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let subtrees = self.subtrees.get_or_init(|| self.number_subtrees());
        a == b || subtrees[a].contains(&subtrees[b].start)
    }

    /// Numbers start at 1, which leaves unreachable blocks outside every subtree.
    fn number_subtrees(&self) -> SecondaryMap<Block, Range<u32>> {
        let edges = || self.order.iter().filter_map(|&block| Some((self.dominator[block]?, block)));
        let mut sizes = SecondaryMap::with_default(1);
        for (parent, block) in edges().rev() {
            sizes[parent] += sizes[block];
        }
        let mut subtrees: SecondaryMap<Block, Range<u32>> = SecondaryMap::new();
        subtrees[Graph::ENTRY] = 1..2;
        for (parent, block) in edges() {
            let start = subtrees[parent].end;
            subtrees[parent].end += sizes[block];
            subtrees[block] = start..start + 1;
        }
        subtrees
    }

    /// Inner loops come before the loops around them.
    pub fn loops(&self, graph: &Graph) -> Vec<Loop> {
        let mut loops = Vec::new();
        // The header of the last loop that was found to hold each block.
        let mut owner: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        for &header in self.order.iter().rev() {
            if self.is_header(graph, header) {
                loops.push(self.natural_loop(graph, header, &mut owner));
            }
        }
        loops
    }

    /// Walks back from the latch to the header. A block that has another owner already belongs to an inner loop.
    fn natural_loop(&self, graph: &Graph, header: Block, owner: &mut SecondaryMap<Block, Option<Block>>) -> Loop {
        debug_assert_eq!(graph[header].predecessors.len(), 2, "{header} has one preheader and one latch");
        let preheader = graph[header].predecessors[0];
        let latch = graph[header].predecessors[1];
        let mut blocks = vec![header];
        let mut pending = vec![latch];
        let mut is_innermost = true;
        owner[header] = Some(header);
        while let Some(block) = pending.pop() {
            match owner[block].replace(header) {
                Some(known) if known == header => continue,
                Some(_) => is_innermost = false,
                None => {}
            }
            blocks.push(block);
            pending.extend(&graph[block].predecessors);
        }
        blocks.sort_unstable_by_key(|&block| self.rank[block]);
        Loop { header, preheader, latch, blocks, is_innermost }
    }
}
