//! Classes, linking, dispatch, threads, monitors and exceptions: the state of a running Java program.
//!
//! Three rules hold throughout:
//!
//! - Metadata is `&'static`, but lives only as long as its [`Arena`]. That module says who may point at it.
//! - A bare [`Ref`](crate::heap::Ref) is good only until the next safepoint. So a function that may reach one takes
//!   [`Handle`](crate::heap::Handle)s and returns [`Local`](crate::heap::Local)s, and Java code is passed
//!   [`JavaValue`]s, which no bare reference can become. A function that takes a `Ref` is done with it before it throws.
//! - A function that returns [`Result`] may run Java code and collect garbage. No Rust lock is held across such a call.

mod dynamic;
pub mod journal;
mod known;
mod linking;
mod loading;
mod metadata;
mod objects;
mod shared;
mod threads;
mod vm;

pub use known::{KnownField, RecordField, known};
pub use linking::dispatch::{Callee, MemberKind};
pub use loading::define::{Definition, Source};
pub use loading::loader::Loader;
pub use metadata::arena::Arena;
pub use metadata::assumption::{Assumption, set_call_site_target, steady_target};
pub use metadata::body::{Body, CallLink, FieldLink, QuickWords};
pub use metadata::class::{Class, ClassKind, HasClass};
pub use metadata::field::Field;
pub use metadata::intrinsic::{Bulk, FIRST_COOKIE, Intrinsic, RawOperation};
pub use metadata::lookup::{Lookup, LookupKey};
pub use metadata::method::Method;
pub use metadata::native::{Native, NativeType};
pub use metadata::profile::{Observed, Profile, Receivers};
pub use objects::array::{check_index, copy_array};
pub use objects::leaves::{box_value, fill_box, load_leaves, load_scalar, store_leaves, store_scalar, unbox_value};
pub use objects::variable::{Stored, Variable};
pub use objects::{strings, wrappers};
pub use shared::AtomicRef;
pub use threads::exception::{Fault, Result, Thrown};
pub use threads::frames::{Frame, JavaFrame, Stack};
pub use threads::java_value::JavaValue;
pub use threads::monitor;
pub use threads::slot::{FromSlot, Slot, Slots};
pub use threads::thread::{Status, Thread};
pub use vm::{BootClass, Compiler, Execution, Library, Options, Vm, vm};
