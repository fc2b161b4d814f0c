//! Visiting every object, for those who ask what the heap holds.

use super::object::Ref;
use super::space::{self, LINE_SIZE, Line};
use super::{Mutator, lock_heap};

impl Mutator {
    /// Stops the world and visits all objects, those that are dead but not yet collected included. `visit` must not
    /// allocate.
    pub fn visit_objects(&self, mut visit: impl FnMut(Ref)) {
        self.stop_the_world(|| {
            let heap = &mut *lock_heap();
            for line in heap.space.extent().step_by(LINE_SIZE) {
                if matches!(*heap.space.lines.at(line), Line::Old | Line::Survivor) {
                    heap.space.objects_in(line).for_each(&mut visit);
                }
            }
            for span in &heap.eden {
                // SAFETY: the span is a buffer, or one object, and the world is stopped.
                let objects = unsafe { space::objects_in_eden(span.lines.clone()) };
                objects.take(if span.is_large { 1 } else { usize::MAX }).for_each(&mut visit);
            }
        });
    }
}
