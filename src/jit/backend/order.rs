//! The two orders of blocks: the one that the register allocator sees, and the one in memory.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::jit::ir::{Block, Cfg, Exit, Graph, Loop};

pub struct Order {
    /// Each block after its dominators, and each loop in one piece, from which the allocator tells its depth.
    pub blocks: Vec<Block>,
    /// Each block's place among those.
    pub index: SecondaryMap<Block, usize>,
    /// In memory, where a loop ends in its test, and cold blocks come last.
    pub layout: Vec<Block>,
    /// The blocks that are first in memory of an inner loop.
    pub loop_tops: EntitySet<Block>,
}

impl Order {
    pub fn of(graph: &Graph) -> Order {
        let cfg = Cfg::of(graph);
        let loops = cfg.loops(graph);
        let mut placer = Placer {
            graph,
            loops: &loops,
            placed: EntitySet::new(),
            blocks: Vec::new(),
            hot: Vec::new(),
            loop_tops: EntitySet::new(),
        };
        placer.place(&cfg.order, None);
        let Placer { blocks, hot: mut layout, loop_tops, .. } = placer;
        layout.extend(blocks.iter().filter(|&&block| is_cold(graph, block)));
        let mut index = SecondaryMap::new();
        for (place, &block) in blocks.iter().enumerate() {
            index[block] = place;
        }
        Order { blocks, index, layout, loop_tops }
    }
}

pub fn is_cold(graph: &Graph, block: Block) -> bool {
    block != Graph::ENTRY && (graph[block].is_cold || matches!(graph[block].exit, Exit::Deoptimize(_)))
}

struct Placer<'a> {
    graph: &'a Graph,
    loops: &'a [Loop],
    placed: EntitySet<Block>,
    blocks: Vec<Block>,
    hot: Vec<Block>,
    loop_tops: EntitySet<Block>,
}

impl Placer<'_> {
    /// Places the blocks of the method, or of the loop `within`.
    fn place(&mut self, blocks: &[Block], within: Option<&Loop>) {
        let start = self.hot.len();
        let mut likeliest_exit: Option<(f32, usize)> = None;
        for &block in blocks {
            if self.placed.contains(block) {
                continue;
            }
            let is_own_header = within.is_some_and(|within| within.header == block);
            let may_be_header = self.graph[block].predecessors.len() == 2 && !is_own_header;
            if may_be_header && let Some(inner) = self.loops.iter().find(|each| each.header == block) {
                self.place(&inner.blocks, Some(inner));
                continue;
            }
            self.placed.insert(block);
            self.blocks.push(block);
            if !is_cold(self.graph, block) {
                self.hot.push(block);
                let chance = within.and_then(|within| self.chance_of_leaving(within, block));
                if let Some(chance) = chance.filter(|&chance| likeliest_exit.is_none_or(|(best, _)| chance > best)) {
                    likeliest_exit = Some((chance, self.hot.len()));
                }
            }
        }
        let Some(within) = within.filter(|_| self.hot.len() > start) else { return };
        // With a test at the bottom, a trip takes one jump instead of two.
        if let Some((_, end)) = likeliest_exit.filter(|_| self.hot.last() == Some(&within.latch)) {
            self.hot[start..].rotate_left(end - start);
        }
        if within.is_innermost {
            self.loop_tops.insert(self.hot[start]);
        }
    }

    fn chance_of_leaving(&self, within: &Loop, block: Block) -> Option<f32> {
        let Exit::Branch { yes, no, chance, .. } = self.graph[block].exit else { return None };
        match [yes, no].map(|side| within.blocks.contains(&side)) {
            [false, true] => Some(chance),
            [true, false] => Some(1.0 - chance),
            _ => None,
        }
    }
}
