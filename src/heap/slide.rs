//! Closing the holes between objects of any size, for when they leave no run long enough for an array, or spread the
//! heap over more pages than its maximum allows.
//!
//! Whole lines move towards the start of the heap, and then every reference is corrected. That needs no spare room.
//!
//! ```text
//!   before   | A |     | B B B |   | pinned |   | C |     | D D D D |
//!   after    | A | B B B | C |     | pinned | D D D D |
//! ```

use std::ops::Range;

use super::collect::Heap;
use super::handles::{PINNED, STRONG, WEAK};
use super::object::{Ref, compress};
use super::owner;
use super::space::{LINE_SIZE, footprint};

/// Lines that have moved.
struct Move {
    from: Range<usize>,
    distance: usize,
}

/// In ascending order of where they were.
#[derive(Default)]
struct Moves(Vec<Move>);

impl Moves {
    fn note(&mut self, from: Range<usize>, distance: usize) {
        debug_assert!(self.0.last().is_none_or(|last| last.from.end <= from.start), "`follow` needs them in order");
        match self.0.last_mut() {
            _ if distance == 0 => {}
            Some(last) if last.from.end == from.start && last.distance == distance => last.from.end = from.end,
            _ => self.0.push(Move { from, distance }),
        }
    }

    /// Where the object is that was at this address.
    fn follow(&self, object: Ref) -> Ref {
        let address = object.address();
        match self.0.get(self.0.partition_point(|moved| moved.from.end <= address)) {
            // SAFETY: the object has moved with its lines.
            Some(moved) if moved.from.contains(&address) => unsafe { Ref::at(address - moved.distance) },
            _ => object,
        }
    }
}

impl Heap {
    /// Moves all that is not pinned as low as it fits. A full collection must have just ended, so that all objects are
    /// old and alive.
    pub(super) fn slide(&mut self, pins: &[Ref]) {
        assert!(self.eden.is_empty());
        let mut pinned = Vec::from_iter(pins.iter().map(|object| object.address()));
        PINNED.update(false, |object| {
            pinned.push(object.address());
            Some(object)
        });
        for owner in owner::living() {
            pinned.extend(owner.holdings.lock().objects.iter().map(|object| object.address()));
        }
        pinned.sort_unstable();

        self.space.free.rewind();
        let mut moves = Moves::default();
        let Range { start: mut next, end } = self.space.extent();
        while let Some(island) = self.island_in(next..end) {
            next = island.end;
            let first_pin = pinned.get(pinned.partition_point(|&address| address < island.start));
            if first_pin.is_none_or(|&address| address >= island.end) {
                let distance = island.start - self.space.lower(&island);
                self.poison_if_stressed(island.start.max(island.end - distance)..island.end);
                moves.note(island, distance);
            }
        }
        self.space.free.rewind();
        if !moves.0.is_empty() {
            self.correct_references(&moves);
        }
        self.verify_if_stressed();
    }

    /// The first lines that can move by themselves, since no object reaches into or out of them.
    fn island_in(&mut self, lines: Range<usize>) -> Option<Range<usize>> {
        let start = lines.step_by(LINE_SIZE).find(|&line| *self.space.starts.at(line) != 0)?;
        let mut last_line = start;
        loop {
            let last = self.space.objects_in(last_line).last().expect("an object starts in the line");
            let end = (last.address() + footprint(last.size())).next_multiple_of(LINE_SIZE);
            if end - LINE_SIZE == last_line || *self.space.starts.at(end - LINE_SIZE) == 0 {
                return Some(start..end);
            }
            last_line = end - LINE_SIZE;
        }
    }

    fn correct_references(&mut self, moves: &Moves) {
        for line in self.space.extent().step_by(LINE_SIZE) {
            for object in self.space.objects_in(line) {
                object.visit_reference_offsets(|offset| {
                    // Old objects point at old ones, so this needs no write barrier.
                    object.set_bits(offset, compress(object.listed_ref(offset).map(|target| moves.follow(target))));
                });
            }
        }
        for table in [&STRONG, &WEAK] {
            table.update(false, |object| Some(moves.follow(object)));
        }
    }
}
