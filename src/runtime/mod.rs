//! Classes, linking, dispatch, threads, monitors and exceptions: the state of a running Java program.
//!
//! Three rules hold throughout:
//!
//! - Metadata is `&'static`, but lives only as long as its [`Arena`]. That module says who may point at it.
//! - A bare [`Ref`](crate::heap::Ref) is good only until the next safepoint. So a function that may reach one takes
//!   [`Handle`](crate::heap::Handle)s and returns [`Local`](crate::heap::Local)s, and Java code is passed
//!   [`JavaValue`]s, which no bare reference can become. A function that takes a `Ref` is done with it before it throws.
//! - A function that returns [`Result`] may run Java code and collect garbage. No Rust lock is held across such a call.

mod access;
mod adapter;
mod arena;
mod array;
mod assumption;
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
mod java_value;
pub mod journal;
mod known;
mod leaves;
mod link;
mod loader;
mod method;
mod mirror;
pub mod monitor;
mod native;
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
pub use assumption::{Assumption, set_call_site_target, steady_target};
pub use body::{Body, CallLink, FieldLink, QuickWords};
pub use class::{Class, ClassKind, HasClass};
pub use define::{Definition, Source};
pub use dispatch::{Callee, Lookup, LookupKey, MemberKind};
pub use exception::{Fault, Result, Thrown};
pub use field::Field;
pub use frames::{Frame, JavaFrame, Stack};
pub use intrinsic::{Bulk, FIRST_COOKIE, Intrinsic, RawOperation};
pub use java_value::JavaValue;
pub use known::{KnownField, RecordField, known};
pub use leaves::{box_value, fill_box, load_leaves, load_scalar, store_leaves, store_scalar, unbox_value};
pub use loader::Loader;
pub use method::Method;
pub use native::{Native, NativeType};
pub use profile::{Observed, Profile, Receivers};
pub use shared::AtomicRef;
pub use slot::{FromSlot, Slot, Slots};
pub use thread::{Status, Thread};
pub use variable::{Stored, Variable};
pub use vm::{BootClass, Compiler, Execution, Library, Options, Vm, vm};
