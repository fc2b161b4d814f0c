//! How a field or an element keeps what it holds, and what a read or a write of it must do.
//!
//! ```text
//!            load each leaf                    decode
//!   place  ------------------>  its leaves  ------------>  the form that the code uses
//!          <------------------              <------------
//!            store each leaf                   encode
//! ```
//!
//! The left half is the same for every kind of storage. The right half is written here, once, in the steps of a
//! [`Converter`]: the runtime takes them, the JIT builds nodes for them, and `inspect` names them.

use super::{Form, Scalar, ValueLayout};

/// How a field or an element keeps what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A primitive, or a reference to any object.
    Scalar(Scalar),
    /// The leaves of a value.
    Flat(&'static ValueLayout),
    /// A value that must be read and written whole: a reference to a box that never changes, with null for the default
    /// value. The box is the place's own, and the program never sees it.
    Atomic(&'static ValueLayout),
}

/// The steps between values and boxes.
pub trait Converter {
    /// What stands for the slots of one form.
    type Run;
    /// Why a step can fail.
    type Error;

    /// A reference to a new box with these leaves.
    fn pack(&mut self, value: &'static ValueLayout, leaves: Self::Run) -> Result<Self::Run, Self::Error>;

    /// The leaves of a box that a place has held, or of the default value for null.
    fn unpack_held(&mut self, value: &'static ValueLayout, reference: Self::Run) -> Result<Self::Run, Self::Error>;

    /// The leaves of a box that the program offers to a place. Null is refused.
    fn unpack_offered(&mut self, value: &'static ValueLayout, reference: Self::Run) -> Result<Self::Run, Self::Error>;
}

impl Storage {
    /// For a field that is declared to hold a value.
    pub fn of_field(value: &'static ValueLayout, is_volatile: bool) -> Storage {
        if is_volatile || value.is_atomic { Storage::Atomic(value) } else { Storage::Flat(value) }
    }

    /// For an element of an array of values.
    pub fn of_element(value: &'static ValueLayout) -> Storage {
        Storage::of_field(value, false)
    }

    /// The leaves that lie in memory.
    #[inline]
    pub fn form(self) -> Form {
        match self {
            Storage::Scalar(scalar) => Form::Scalar(scalar),
            Storage::Flat(value) => Form::Flat(value),
            Storage::Atomic(_) => Form::REF,
        }
    }

    /// The value class that the place is for. `None` for an ordinary primitive or reference.
    #[inline]
    pub fn value(self) -> Option<&'static ValueLayout> {
        match self {
            Storage::Scalar(_) => None,
            Storage::Flat(value) | Storage::Atomic(value) => Some(value),
        }
    }

    /// The form in which code that knows nothing of values sees the place.
    #[inline]
    pub fn boxed_form(self) -> Form {
        if self.value().is_some() { Form::REF } else { self.form() }
    }

    /// Whether slots of this form are the place's leaves as they are, so that nothing needs converting.
    #[inline]
    pub fn is_verbatim(self, form: Form) -> bool {
        matches!((self, form), (Storage::Scalar(_), Form::Scalar(_)) | (Storage::Flat(_), Form::Flat(_)))
    }

    /// Turns the leaves that were loaded from a place into the form that is `wanted`.
    #[inline(always)]
    pub fn decode<C: Converter>(self, converter: &mut C, stored: C::Run, wanted: Form) -> Result<C::Run, C::Error> {
        match (self, wanted) {
            (Storage::Scalar(_), Form::Scalar(_)) | (Storage::Flat(_), Form::Flat(_)) => Ok(stored),
            (Storage::Scalar(_) | Storage::Atomic(_), Form::Flat(value)) => converter.unpack_held(value, stored),
            (Storage::Flat(value), Form::Scalar(_)) => converter.pack(value, stored),
            (Storage::Atomic(value), Form::Scalar(_)) => {
                let leaves = converter.unpack_held(value, stored)?;
                converter.pack(value, leaves)
            }
        }
    }

    /// Turns slots of the form `given` into the leaves to store in a place.
    #[inline(always)]
    pub fn encode<C: Converter>(self, converter: &mut C, slots: C::Run, given: Form) -> Result<C::Run, C::Error> {
        match (self, given) {
            (Storage::Scalar(_), Form::Scalar(_)) | (Storage::Flat(_), Form::Flat(_)) => Ok(slots),
            (Storage::Scalar(_) | Storage::Atomic(_), Form::Flat(value)) => converter.pack(value, slots),
            (Storage::Flat(value), Form::Scalar(_)) => converter.unpack_offered(value, slots),
            (Storage::Atomic(value), Form::Scalar(_)) => {
                let leaves = converter.unpack_offered(value, slots)?;
                converter.pack(value, leaves)
            }
        }
    }
}
