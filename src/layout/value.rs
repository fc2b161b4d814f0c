//! The shape of one value class.

use std::fmt;
use std::ops::Range;

use super::object::{Leaf, pack};
use super::{Kind, Scalar};

/// The most primitives and references that one value may hold, nested values included. A frame has 65,535 slots, and
/// must hold several such values at once.
pub const MAX_LEAVES: usize = 4096;

/// A value class has more than [`MAX_LEAVES`] leaves.
#[derive(Debug, thiserror::Error)]
#[error("it holds {0} primitives and references, nested values included, and the limit is {MAX_LEAVES}")]
pub struct TooLarge(usize);

/// The first word of each box of a class, by which the runtime finds that class again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassWord(u32);

impl ClassWord {
    /// # Safety
    /// `bits` must be the word of a class by the time that the runtime is asked for that class.
    #[inline(always)]
    #[allow(unsafe_code, reason = "it only passes a promise on")]
    pub const unsafe fn from_bits(bits: u32) -> ClassWord {
        ClassWord(bits)
    }

    /// The word as an object's header holds it.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// For a layout that no runtime will see.
    #[cfg(test)]
    pub const OF_NO_CLASS: ClassWord = ClassWord(0);
}

/// What a variable holds: one scalar, or the leaves of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Scalar(Scalar),
    Flat(&'static ValueLayout),
}

impl Form {
    pub const REF: Form = Form::Scalar(Scalar::Ref);

    /// Slots in a frame.
    #[inline]
    pub fn width(self) -> usize {
        self.value().map_or(1, ValueLayout::width)
    }

    #[inline]
    pub fn value(self) -> Option<&'static ValueLayout> {
        match self {
            Form::Scalar(_) => None,
            Form::Flat(value) => Some(value),
        }
    }

    /// The type of each slot.
    pub fn scalars(self) -> impl Iterator<Item = Scalar> + Clone {
        (0..self.width()).map(move |slot| match self {
            Form::Scalar(scalar) => scalar,
            Form::Flat(value) => value.leaves[slot].scalar,
        })
    }

    pub fn kinds(self) -> impl Iterator<Item = Kind> + Clone {
        self.scalars().map(Scalar::kind)
    }
}

/// A field that a value class declares.
#[derive(Debug)]
pub struct ValueField {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub form: Form,
    /// Its slots, counted from the value's first.
    pub slots: Range<usize>,
}

/// Where the fields of a value class are. There is one for each class, and it is equal only to itself.
pub struct ValueLayout {
    /// The class's internal name.
    pub name: &'static str,
    pub class: ClassWord,
    pub is_atomic: bool,
    pub fields: Box<[ValueField]>,
    /// In slot order, with offsets from the start of an array element or from the end of a box's header.
    pub leaves: Box<[Leaf]>,
    pub alignment: u32,
    /// The bytes of its leaves, rounded up to the alignment.
    pub size: u32,
}

impl ValueLayout {
    /// Lays out instance fields, given as name, descriptor and form in declaration order.
    pub fn new(
        name: &'static str,
        class: ClassWord,
        is_atomic: bool,
        declared: impl IntoIterator<Item = (&'static str, &'static str, Form)>,
    ) -> Result<ValueLayout, TooLarge> {
        let mut width = 0;
        let mut next_slots = |form: Form| {
            width += form.width();
            width - form.width()..width
        };
        let fields: Box<[ValueField]> = (declared.into_iter())
            .map(|(name, descriptor, form)| ValueField { name, descriptor, form, slots: next_slots(form) })
            .collect();
        if width > MAX_LEAVES {
            return Err(TooLarge(width));
        }
        let (leaves, end) = pack(0, fields.iter().flat_map(|field| field.form.scalars()));
        let alignment = leaves.iter().map(|leaf| leaf.scalar.size()).max().unwrap_or(1);
        let size = end.next_multiple_of(alignment);
        Ok(ValueLayout { name, class, is_atomic, fields, leaves: leaves.into(), alignment, size })
    }

    /// Slots in a frame.
    #[inline]
    pub fn width(&self) -> usize {
        self.leaves.len()
    }

    pub fn field(&self, name: &str, descriptor: &str) -> Option<&ValueField> {
        self.fields.iter().find(|field| field.name == name && field.descriptor == descriptor)
    }

    /// The path of fields that leads to a slot, such as `position.x`.
    pub fn leaf_name(&self, slot: usize) -> String {
        match self.fields.iter().find(|field| field.slots.contains(&slot)) {
            Some(ValueField { name, form: Form::Flat(nested), slots, .. }) => {
                format!("{name}.{}", nested.leaf_name(slot - slots.start))
            }
            Some(field) => field.name.to_owned(),
            None => String::new(),
        }
    }
}

impl PartialEq for ValueLayout {
    fn eq(&self, other: &ValueLayout) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for ValueLayout {}

impl fmt::Debug for ValueLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
