//! The only place that knows where a field of a value lives: in an object, an array, a frame or a call.
//!
//! A value is a tree of fields, and all that is ever stored is its *leaves*: the primitives and references at the ends
//! of that tree. They have two orders. Frames and calls give each leaf one slot, in declaration order, so that a nested
//! value is a run of slots. Memory sorts them widest first, across all levels of nesting, so that nothing is padded:
//!
//! ```text
//! record Tag(byte kind, long id)      record Item(short count, Tag tag, String name)
//!
//! in a frame     | count | tag.kind | tag.id | name |             one 8-byte slot each
//! in an array    | tag.id:8 | name:4 | count:2 | tag.kind:1 | .   stride 16
//! in a box       | header:8 | tag.id | name | count | tag.kind | .
//! ```
//!
//! A place in memory is therefore a list of [`Leaf`]s, in slot order, and not one offset. Its [`Storage`] says what
//! they stand for.
#![deny(unsafe_code)]

mod array;
mod call;
mod object;
mod scalar;
mod storage;
mod value;

pub use array::{ArrayLayout, Terms};
pub use call::{Location, Registers, Signature};
pub use object::{HEADER_SIZE, Leaf, OBJECT_ALIGNMENT, ObjectLayout, Place};
pub use scalar::{Kind, Scalar};
pub use storage::{Converter, Storage};
pub use value::{ClassWord, Form, MAX_LEAVES, TooLarge, ValueField, ValueLayout};
