//! The calls by which a compiler marks where values become flat or boxed. Other JVMs run them; byval never does.

use crate::classfile::{FieldType, MemberRef, MethodDescriptor};
use crate::code::error::{Result, reject};

/// A static method of any class, known by its name. V is the class in its descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// `(LV;)LV;` makes a reference flat, and throws for null.
    Unbox,
    /// `(LV;)LV;` makes what was read from a variable flat; null is the default value.
    Read,
    /// `(LV;)LV;` makes a new box.
    Box,
    /// `()LV;` is the default value.
    Default,
    /// `(T)T` fills a new array with default values, which a flat array holds already.
    Fill,
}

/// An instruction that calls a marker.
#[derive(Clone, Copy)]
pub struct MarkerCall<'a> {
    pub marker: Marker,
    /// The class in its descriptor.
    pub class: &'a str,
}

impl Marker {
    /// The bytes of its `invokestatic`.
    pub(super) const LENGTH: u32 = 3;

    /// The name of the method.
    pub fn name(self) -> &'static str {
        match self {
            Marker::Unbox => "byval$unbox",
            Marker::Read => "byval$read",
            Marker::Box => "byval$box",
            Marker::Default => "byval$default",
            Marker::Fill => "byval$fill",
        }
    }

    /// The marker that a static method of this name is.
    pub fn named(name: &str) -> Option<Marker> {
        let all = [Marker::Unbox, Marker::Read, Marker::Box, Marker::Default, Marker::Fill];
        all.into_iter().find(|marker| marker.name() == name)
    }

    /// The marker that `invokestatic` of this method is, if any.
    pub(super) fn of<'a>(method: &MemberRef<'a>) -> Result<Option<MarkerCall<'a>>> {
        let Some(marker) = Marker::named(method.name) else { return Ok(None) };
        let MethodDescriptor { parameters, result } = MethodDescriptor::parse(method.descriptor)?;
        // Nothing checks the result of a call that is never made, so any other shape would be a free cast.
        let expected = if marker == Marker::Default { &[] } else { result.as_slice() };
        match (result, marker) {
            (Some(FieldType::Object(class)), _) | (Some(FieldType::Array(class)), Marker::Fill)
                if *parameters == *expected =>
            {
                Ok(Some(MarkerCall { marker, class }))
            }
            _ => reject!("Marker {} has the illegal descriptor {}", method.name, method.descriptor),
        }
    }
}
