//! Finds the objects that stacks and registers may point at.

use rustc_hash::FxHashSet;

use super::collect::Heap;
use super::mutator::Mutator;
use super::object::{REFERENCE_SHIFT, Ref};
use super::shape::Kind;
use super::space::{self, Line};

/// The objects that cannot move during a pause.
#[derive(Default)]
pub(super) struct Pins {
    /// Those that a word points into. They are alive.
    pub objects: Vec<Ref>,
    /// Primitive arrays that a word points just past, as the end of a slice does. Nearly always that word is a
    /// reference to the next object, so it saves an array's bytes but does not count as reaching it.
    pub ended_arrays: Vec<Ref>,
    /// How many words were examined.
    pub words: usize,
}

impl Heap {
    /// With `is_thorough`, words that the runtime knows to be stale pin nothing.
    pub(super) fn find_pins(&mut self, threads: &[&Mutator], is_thorough: bool) -> Pins {
        let mut pins = Pins::default();
        let extent = self.space.extent();
        let mut addresses = Vec::new();
        let mut consider = |word: usize| {
            pins.words += 1;
            let halves = [word as u32, (word >> u32::BITS) as u32].map(|half| (half as usize) << REFERENCE_SHIFT);
            for (address, may_be_interior) in [(word, true), (halves[0], false), (halves[1], false)] {
                if (extent.start..=extent.end).contains(&address) {
                    addresses.push((address, may_be_interior));
                }
            }
        };
        for mutator in threads {
            let mut stale = FxHashSet::default();
            if is_thorough {
                (self.hooks.stale_words)(mutator, &mut |address| _ = stale.insert(address));
            }
            mutator.stack_words().filter(|(address, _)| !stale.contains(address)).for_each(|(_, word)| consider(word));
            (self.hooks.thread_roots)(mutator, &mut consider);
        }
        addresses.sort_unstable();
        addresses.dedup();

        self.eden.sort_unstable_by_key(|span| span.lines.start);
        let mut last_found = None;
        let mut find = |address: usize| {
            last_found = extent.contains(&address).then(|| self.object_covering(address, last_found)).flatten();
            last_found
        };
        for (address, may_be_interior) in addresses {
            if may_be_interior {
                let ends_here = |array: &Ref| array.end() == address && array.shape().kind == Kind::LeafArray;
                pins.ended_arrays.extend(find(address - 1).filter(ends_here));
            }
            // Half of any pointer may fall inside a large object by chance, but a compressed reference hits its start.
            pins.objects.extend(find(address).filter(|object| may_be_interior || object.address() == address));
        }
        pins
    }

    /// A walk through eden goes on from `earlier` if it can.
    fn object_covering(&mut self, address: usize, earlier: Option<Ref>) -> Option<Ref> {
        match *self.space.lines.at(address) {
            Line::Free => None,
            Line::Eden => {
                let lines = &self.eden[self.eden.partition_point(|span| span.lines.end <= address)].lines;
                let from = lines.start.max(earlier.map(Ref::address).filter(|&start| start <= address).unwrap_or(0));
                // SAFETY: this is the rest of a buffer from one of its objects on, and the world is stopped.
                unsafe { space::objects_in_eden(from..lines.end) }.find(|object| address < object.end())
            }
            _ => self.space.object_covering(address),
        }
    }
}
