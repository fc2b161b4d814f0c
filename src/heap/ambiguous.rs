//! Finds the objects that the words of compiled frames may point at.

use super::collect::Heap;
use super::object::{REFERENCE_SHIFT, Ref};
use super::space::{self, Line};

impl Heap {
    /// Adds to `pins` each object that a word points into, or that its lower half refers to.
    pub(super) fn guess_pins(&mut self, words: &[usize], pins: &mut Vec<Ref>) {
        let extent = self.space.extent();
        let readings =
            words.iter().flat_map(|&word| [(word, true), ((word as u32 as usize) << REFERENCE_SHIFT, false)]);
        let mut addresses = Vec::from_iter(readings.filter(|(address, _)| extent.contains(address)));
        addresses.sort_unstable();
        addresses.dedup();

        self.eden.sort_unstable_by_key(|span| span.lines.start);
        let mut found = None;
        for (address, may_be_interior) in addresses {
            found = self.object_covering(address, found);
            pins.extend(found.filter(|object| may_be_interior || object.address() == address));
        }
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
