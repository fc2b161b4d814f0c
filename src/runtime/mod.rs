//! Classes, linking, dispatch, threads, monitors and exceptions: the state of a running Java program.
//!
//! Three rules hold throughout:
//!
//! - Metadata is `&'static`, but lives only as long as its [`Arena`]. That module says who may point at it.
//! - Stacks pin what they point to, so a [`Ref`](crate::heap::Ref) may be kept in a local variable across anything. One
//!   that is kept elsewhere, as in a `Vec`, needs a `Root` or [`Thread::keep`].
//! - A function that returns [`Result`] may run Java code and collect garbage. No Rust lock is held across such a call.

mod access;
mod adapter;
mod arena;
mod array;
mod body;
mod call;
mod class;
mod constants;
mod constraints;
mod define;
mod dispatch;
mod dynamic;
mod exception;
mod field;
mod frames;
mod incomplete;
mod initialize;
mod intrinsic;
pub mod journal;
mod known;
mod link;
mod loader;
mod method;
mod mirror;
pub mod monitor;
mod notice;
mod null_refusal;
mod profile;
mod raw_access;
mod resolve;
mod shared;
mod slot;
mod statics;
pub mod strings;
mod thread;
mod unload;
mod variable;
mod verify;
mod vm;
pub mod wrappers;

pub use arena::Arena;
pub use array::{check_index, copy_array};
pub use body::{Body, CallLink, FieldLink, QuickWords};
pub use class::{Class, ClassKind, HasClass};
pub use define::{Definition, Source};
pub use dispatch::{Callee, Lookup, LookupKey, MemberKind};
pub use exception::{Fault, Result, Thrown};
pub use field::Field;
pub use frames::{Frame, JavaFrame, Stack};
pub use intrinsic::{Bulk, FIRST_COOKIE, Intrinsic, RawOperation};
pub use known::{KnownField, known};
pub use loader::Loader;
pub use method::{Method, Native};
pub use profile::{Observed, Profile, Receivers};
pub use shared::AtomicRef;
pub use slot::{Slot, Slots};
pub use thread::{Status, Thread};
pub use variable::{Variable, box_value, fill_box, load_leaves, load_scalar, store_leaves, store_scalar, unbox_value};
pub use vm::{BootClass, Compiler, Execution, Library, Options, Vm, vm};
