//! Visiting every object, and every reference in one, outside a trace.

use super::object::Ref;
use super::shape::Kind;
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
                    for object in heap.space.objects_in(line) {
                        visit(object);
                    }
                }
            }
            for span in &heap.eden {
                // SAFETY: the span is a buffer, or one object, and the world is stopped.
                let objects = unsafe { space::objects_in_eden(span.lines.clone()) };
                for object in objects.take(if span.is_large { 1 } else { usize::MAX }) {
                    visit(object);
                }
            }
        });
    }
}

impl Ref {
    /// Visits the offset of each reference in the object, a referent included.
    pub(super) fn visit_reference_offsets(self, mut visit: impl FnMut(usize)) {
        let shape = self.shape();
        if shape.kind == Kind::Array {
            for index in 0..self.length() {
                for &offset in &shape.references {
                    visit(shape.element_offset(index) + offset as usize);
                }
            }
            return;
        }
        for &offset in &shape.references {
            visit(offset as usize);
        }
        if shape.kind == Kind::Reference {
            visit(shape.referent_offset as usize);
        } else if shape.kind == Kind::Extensible {
            for offset in self.extension_references() {
                visit(offset);
            }
        }
    }
}
