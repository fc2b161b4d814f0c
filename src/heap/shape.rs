//! What the collector knows about a class: how large its objects are, and where they hold references.

use super::object::{ALIGNMENT, HEADER_SIZE, LENGTH_OFFSET, REFERENCE_SIZE};
use super::owner::Owner;

/// How firmly a `java.lang.ref.Reference` holds its referent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// Cleared only when memory runs out.
    Soft,
    /// Cleared once nothing stronger reaches the referent.
    Weak,
    /// Never cleared. Once nothing stronger reaches the referent, the reference is reported, and points its field at
    /// `next_offset` to itself. While that field is set, the referent is held like any other object.
    Final { next_offset: u32 },
    /// Cleared once not even a finalizer can reach the referent.
    Phantom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An instance without references.
    Leaf,
    /// An array without references.
    LeafArray,
    Instance,
    /// An instance that can be bound to an [`Owner`].
    Bindable,
    /// An instance with an [`Extension`].
    Extensible,
    Reference,
    Array,
}

/// Room behind the fields of one instance. Its size in words stands where an array has its length, and the count of its
/// references after that.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    pub bytes: u32,
    /// How many references it starts with.
    pub references: u32,
}

impl Extension {
    pub(super) const REFERENCES_OFFSET: usize = LENGTH_OFFSET + size_of::<u32>();
    /// Where the ordinary fields of an extensible instance start.
    pub const FIELDS_START: u32 = (Extension::REFERENCES_OFFSET + size_of::<u32>()) as u32;
}

/// The layout of an object. Its address, which must be below 2 GB, is the object's class word.
#[derive(Debug)]
#[repr(C)]
pub struct Shape {
    /// The size of an instance, or the offset of an array's first element.
    pub(super) base: u32,
    /// The size of an array's element, or of a word of an extension; otherwise zero.
    pub(super) stride: u32,
    pub(super) kind: Kind,
    /// For a reference object, how it holds its referent, and where.
    pub(super) strength: Strength,
    pub(super) referent_offset: u32,
    /// Where an instance has the address of the owner that it is bound to, or 0 if it has no room for that.
    pub(super) binding_offset: u32,
    /// Each object of this shape keeps it alive.
    pub(super) owner: Owner,
    /// The offsets of the strong references, in an instance or in one element.
    pub(super) references: Box<[u32]>,
}

impl Shape {
    fn new(base: u32, stride: u32, kind: Kind, references: Box<[u32]>) -> Shape {
        Shape {
            base,
            stride,
            kind,
            strength: Strength::Weak,
            referent_offset: 0,
            binding_offset: 0,
            owner: Owner::PERMANENT,
            references,
        }
    }

    /// Instances of `size` bytes, header included, with references at the given offsets.
    pub fn instance(size: u32, references: &[u32]) -> Shape {
        let base = size.max(HEADER_SIZE as u32).next_multiple_of(ALIGNMENT as u32);
        let kind = if references.is_empty() { Kind::Leaf } else { Kind::Instance };
        let references = checked(references, HEADER_SIZE as u32, base);
        Shape::new(base, 0, kind, references)
    }

    /// Instances that each have an [`Extension`] of their own size.
    pub fn extensible(size: u32, references: &[u32]) -> Shape {
        assert!(references.iter().chain([&size]).all(|&offset| offset >= Extension::FIELDS_START));
        Shape { stride: ALIGNMENT as u32, kind: Kind::Extensible, ..Shape::instance(size, references) }
    }

    /// Instances in which one of the `references`, the referent, does not keep its object alive.
    pub fn reference(size: u32, references: &[u32], referent_offset: u32, strength: Strength) -> Shape {
        assert!(references.contains(&referent_offset), "the referent is one of the references");
        let shape = Shape::instance(size, references);
        let references = shape.references.iter().copied().filter(|&offset| offset != referent_offset).collect();
        Shape { kind: Kind::Reference, strength, referent_offset, references, ..shape }
    }

    /// Arrays whose elements start at `base` and lie `stride` bytes apart.
    pub fn array(base: u32, stride: u32, references_in_element: &[u32]) -> Shape {
        assert!(base as usize >= LENGTH_OFFSET + size_of::<u32>(), "elements follow the length");
        let kind = if references_in_element.is_empty() { Kind::LeafArray } else { Kind::Array };
        assert!(kind == Kind::LeafArray || (base | stride).is_multiple_of(REFERENCE_SIZE as u32));
        let references = checked(references_in_element, 0, stride);
        Shape::new(base, stride, kind, references)
    }

    /// This shape, for instances whose word at `offset` is left to [`Owner::bind`].
    pub fn bindable(self, offset: u32) -> Shape {
        let word = offset..offset + size_of::<usize>() as u32;
        assert!(word.start >= HEADER_SIZE as u32 && word.end <= self.base && !self.is_array());
        assert!(!self.references.iter().any(|reference| word.contains(reference)));
        let kind = if matches!(self.kind, Kind::Leaf | Kind::Instance) { Kind::Bindable } else { self.kind };
        Shape { kind, binding_offset: offset, ..self }
    }

    /// This shape, for objects that keep an owner alive.
    pub fn owned_by(self, owner: Owner) -> Shape {
        Shape { owner, ..self }
    }

    /// The offset that was given to [`Shape::bindable`].
    pub fn binding_offset(&self) -> Option<u32> {
        (self.binding_offset != 0).then_some(self.binding_offset)
    }

    /// The bytes that an instance takes.
    #[inline]
    pub fn instance_size(&self) -> usize {
        self.base as usize
    }

    /// The bytes that an array of `length` elements takes.
    #[inline]
    pub fn array_size(&self, length: u32) -> usize {
        (self.element_offset(length) + ALIGNMENT - 1) & !(ALIGNMENT - 1)
    }

    /// Where in an array the element at `index` starts.
    #[inline]
    pub fn element_offset(&self, index: u32) -> usize {
        self.base as usize + index as usize * self.stride as usize
    }

    /// Where an object's fields or elements may start. What comes before is the heap's own.
    #[inline]
    pub(super) fn contents_offset(&self) -> usize {
        match self.kind {
            Kind::Leaf | Kind::Instance | Kind::Bindable | Kind::Reference => HEADER_SIZE,
            Kind::LeafArray | Kind::Array => LENGTH_OFFSET + size_of::<u32>(),
            Kind::Extensible => Extension::FIELDS_START as usize,
        }
    }

    /// Whether the byte at this offset is part of an instance's binding to an owner.
    pub(super) fn binds_at(&self, offset: usize) -> bool {
        let start = self.binding_offset as usize;
        start != 0 && (start..start + size_of::<usize>()).contains(&offset)
    }

    /// The distance between the elements of an array.
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride as usize
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::LeafArray | Kind::Array)
    }

    #[inline]
    pub fn has_references(&self) -> bool {
        !matches!(self.kind, Kind::Leaf | Kind::LeafArray)
    }
}

/// The `offsets` in order, once each is known to be an aligned slot between `start` and `end`.
fn checked(offsets: &[u32], start: u32, end: u32) -> Box<[u32]> {
    let size = REFERENCE_SIZE as u32;
    assert!(offsets.iter().all(|&offset| offset >= start && offset + size <= end && offset.is_multiple_of(size)));
    let mut offsets = Box::<[u32]>::from(offsets);
    offsets.sort_unstable();
    offsets
}
