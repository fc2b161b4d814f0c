//! What the collector knows about a class: how large its objects are, and where they hold references.

use super::object::{ALIGNMENT, HEADER_SIZE, REFERENCE_SIZE};
use super::owner::Owner;
use crate::layout::ArrayLayout;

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
    pub(super) const REFERENCES_OFFSET: usize = ArrayLayout::LENGTH_END;
    /// Where the ordinary fields of an extensible instance start.
    pub const FIELDS_START: u32 = (Extension::REFERENCES_OFFSET + size_of::<u32>()) as u32;
}

/// The layout of an object. Its address, which must be below 2 GB, is the object's class word.
#[derive(Debug)]
#[repr(C)]
pub struct Shape {
    /// An instance counts as an array too, whose elements are the words of its extension or else have no bytes.
    pub(super) layout: ArrayLayout,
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
    fn new(layout: ArrayLayout, kind: Kind, references: Box<[u32]>) -> Shape {
        Shape {
            layout,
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
        let layout = ArrayLayout::behind_fields(size.max(HEADER_SIZE as u32), 0);
        let kind = if references.is_empty() { Kind::Leaf } else { Kind::Instance };
        let references = checked(references, HEADER_SIZE as u32, layout.offset(0) as u32);
        Shape::new(layout, kind, references)
    }

    /// Instances that each have an [`Extension`] of their own size.
    pub fn extensible(size: u32, references: &[u32]) -> Shape {
        assert!(references.iter().chain([&size]).all(|&offset| offset >= Extension::FIELDS_START));
        let layout = ArrayLayout::behind_fields(size, ALIGNMENT as u32);
        Shape { layout, kind: Kind::Extensible, ..Shape::instance(size, references) }
    }

    /// Instances in which one of the `references`, the referent, does not keep its object alive.
    pub fn reference(size: u32, references: &[u32], referent_offset: u32, strength: Strength) -> Shape {
        assert!(references.contains(&referent_offset), "the referent is one of the references");
        let shape = Shape::instance(size, references);
        let references = shape.references.iter().copied().filter(|&offset| offset != referent_offset).collect();
        Shape { kind: Kind::Reference, strength, referent_offset, references, ..shape }
    }

    /// Arrays whose elements each have references at the given offsets.
    pub fn array(layout: ArrayLayout, references_in_element: &[u32]) -> Shape {
        assert!(layout.offset(0) >= ArrayLayout::LENGTH_END, "elements follow the length");
        let kind = if references_in_element.is_empty() { Kind::LeafArray } else { Kind::Array };
        assert!(kind == Kind::LeafArray || (layout.offset(0) | layout.bytes(1)).is_multiple_of(REFERENCE_SIZE));
        let references = checked(references_in_element, 0, layout.bytes(1) as u32);
        Shape::new(layout, kind, references)
    }

    /// This shape, for instances whose word at `offset` is left to [`Owner::bind`].
    pub fn bindable(self, offset: u32) -> Shape {
        let word = offset..offset + size_of::<usize>() as u32;
        assert!(word.start >= HEADER_SIZE as u32 && word.end as usize <= self.instance_size() && !self.is_array());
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
        self.layout.offset(0)
    }

    /// The bytes that an array of `length` elements takes.
    #[inline]
    pub fn array_size(&self, length: u32) -> usize {
        self.layout.size(length)
    }

    /// Where in an array the element at `index` starts.
    #[inline]
    pub fn element_offset(&self, index: u32) -> usize {
        self.layout.offset(index)
    }

    /// Where an object's fields or elements may start. What comes before is the heap's own.
    #[inline]
    pub(super) fn contents_offset(&self) -> usize {
        match self.kind {
            Kind::Leaf | Kind::Instance | Kind::Bindable | Kind::Reference => HEADER_SIZE,
            Kind::LeafArray | Kind::Array => ArrayLayout::LENGTH_END,
            Kind::Extensible => Extension::FIELDS_START as usize,
        }
    }

    /// Whether the byte at this offset is part of an instance's binding to an owner.
    pub(super) fn binds_at(&self, offset: usize) -> bool {
        let start = self.binding_offset as usize;
        start != 0 && (start..start + size_of::<usize>()).contains(&offset)
    }

    /// Where an array has its elements.
    #[inline]
    pub fn layout(&self) -> ArrayLayout {
        self.layout
    }

    /// Whether its objects have a length and elements.
    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::LeafArray | Kind::Array)
    }

    /// Whether a trace must look inside its objects.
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
