//! Undoing fragmentation: after a full collection, another one can empty the parts of the heap that hold the least.

use std::ops::Range;

use super::collect::{Heap, Scope};
use super::object::Ref;
use super::space::{LINE_SIZE, footprint};
use super::stress::Stress;

/// The unit in which occupancy is measured. It divides the heap's extent.
const BLOCK_SIZE: usize = 64 * LINE_SIZE;

/// A block, and the bytes of it that objects cover.
struct Occupancy {
    lines: Range<usize>,
    bytes: usize,
}

impl Heap {
    /// Compacts a heap that has just been collected, and holds `live_bytes`, if it wastes enough to repay a trace.
    pub(super) fn compact_if_fragmented(&mut self, scope: Scope, pins: &[Ref], live_bytes: usize) {
        if scope == Scope::LastResort {
            // Each round may copy only so much, so go on while it pays.
            let mut before = usize::MAX;
            while self.space.used_bytes() + self.policy.max_bytes / 128 < before {
                before = self.space.used_bytes();
                self.compact(pins, BLOCK_SIZE / 16 * 15);
            }
            return;
        }
        let wastes_lines = self.space.used_bytes() > live_bytes + live_bytes / 3 + (2 << 20);
        let is_scattered = self.space.free.spread() * LINE_SIZE > 3 * live_bytes + (8 << 20);
        if wastes_lines || is_scattered || self.stress.as_mut().is_some_and(Stress::wants_more) {
            self.compact(pins, BLOCK_SIZE / 4 * 3);
        }
    }

    /// Empties blocks that hold less than `threshold` bytes, sparsest first, as far as there is room for the copies.
    fn compact(&mut self, pins: &[Ref], threshold: usize) {
        let mut blocks = self.census();
        blocks.retain(|block| 0 < block.bytes && block.bytes < threshold);
        blocks.sort_by_key(|block| block.bytes);
        let mut budget = self.policy.copy_budget(self.space.used_bytes());
        let mut sparse = Vec::new();
        for block in blocks {
            if block.bytes > budget {
                break;
            }
            budget -= block.bytes;
            sparse.push(block.lines);
        }
        if !sparse.is_empty() {
            self.collect_all(Scope::Full, pins, &sparse);
        }
    }

    fn census(&mut self) -> Vec<Occupancy> {
        let extent = self.space.extent();
        let empty_block = |start: usize| Occupancy { lines: start..start + BLOCK_SIZE, bytes: 0 };
        let mut blocks: Vec<Occupancy> = extent.clone().step_by(BLOCK_SIZE).map(empty_block).collect();
        for object in extent.clone().step_by(LINE_SIZE).flat_map(|line| self.space.objects_in(line)) {
            let start = object.address();
            let end = start + footprint(object.size());
            let overlapped = blocks[(start - extent.start) / BLOCK_SIZE..].iter_mut();
            for block in overlapped.take_while(|block| block.lines.start < end) {
                block.bytes += end.min(block.lines.end) - start.max(block.lines.start);
            }
        }
        blocks
    }
}
