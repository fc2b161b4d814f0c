//! Where static fields live.
//!
//! They lie behind the instance fields of their class's mirror, since libraries pass that to `Unsafe` as their base.
//! Those of value types cannot: their classes may be loaded only when the class is linked, long after its mirror has been
//! made. They get an object of their own.

use std::sync::atomic::Ordering;

use crate::classfile::AccessFlags;
use crate::heap::{Extension, Ref, Shape};
use crate::layout::{HEADER_SIZE, Scalar};
use crate::runtime::metadata::blueprint::Blueprint;
use crate::runtime::{Class, ClassKind, Field, Result, Thread, known};

impl Field {
    /// The object that holds a static field, and never moves. Its class must be linked.
    pub fn static_holder(&self) -> Ref {
        match self.value_class_name() {
            Some(_) => *self.class().flat_statics.get().expect("the class is linked"),
            None => self.class().mirror(),
        }
    }
}

impl Class {
    pub(super) fn static_fields(&self) -> impl Iterator<Item = &'static Field> + Clone + use<> {
        self.fields.iter().filter(|field| field.is_static())
    }

    /// Places the static fields that belong in the mirror, references first, and says how much room they take.
    pub(super) fn lay_out_in_mirror(&'static self, thread: &'static Thread) -> Result<Extension> {
        let plain = self.static_fields().filter(|field| field.value_class_name().is_none());
        let is_reference = |field: &&Field| field.scalar() == Scalar::Ref;
        let start = known().class.shape().instance_size() as u32;
        let references = self.loader.lay_out(thread, start, plain.clone().filter(is_reference))?;
        let primitives = self.loader.lay_out(thread, references.end, plain.filter(|field| !is_reference(field)))?;
        Ok(Extension { bytes: primitives.end - start, references: references.places.len() as u32 })
    }

    pub(super) fn make_flat_statics(&'static self, thread: &'static Thread) -> Result<()> {
        let flat = self.static_fields().filter(|field| field.value_class_name().is_some());
        if flat.clone().next().is_none() {
            return Ok(());
        }
        let layout = self.loader.lay_out(thread, HEADER_SIZE, flat)?;
        let shape = Shape::instance(layout.size(), &Vec::from_iter(layout.references()));
        let holder =
            Blueprint::bare(self.name, ClassKind::Statics, AccessFlags::FINAL, shape).extend_object(self.arena);
        holder.mirror.store(known().object.mirror().address(), Ordering::Release);
        let statics = thread.mutator().allocate_held(holder.shape(), self.arena.owner());
        let statics = statics.ok_or_else(|| thread.throw_out_of_memory())?;
        self.flat_statics.get_or_init(|| statics);
        Ok(())
    }
}
